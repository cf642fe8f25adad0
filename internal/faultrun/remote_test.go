//go:build deploy && unix

package faultrun

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/remote"
)

// catchUpWithin leaves a remote client time to connect again.
const catchUpWithin = 15 * time.Second

// connectRemote gives each of the first two nodes a remote client, for all tenants.
func (w *world) connectRemote(token string) {
	for _, n := range w.nodes[:2] {
		port, err := remote.New(w.t.Context(), remote.Config{URL: "http://" + n.front.Addr(), Token: token, Logger: slog.New(slog.DiscardHandler)})
		w.must(err)
		w.t.Cleanup(func() { port.Close() })
		n.remote = port
	}
}

// readRemote returns a tenant's view of a set from a node's remote client, or nil.
func (w *world) readRemote(n *node, who *tenant, set string) (codes []resolved) {
	if n.remote == nil {
		return nil
	}
	snapshot, err := n.remote.Snapshot(w.t.Context(), who.name, set, reftype.Options{})
	if err != nil && !errors.Is(err, reftype.ErrUnavailable) {
		w.breach(answered, "the remote client of %s: %v", n.name, err)
	}
	for _, code := range snapshot.Codes {
		codes = append(codes, resolved{Code: code.Code, Label: code.Label, Revision: code.Revision})
	}
	return codes
}

// remoteReader returns a function that wants a tenant's edits, and the releases of a list, never to go back.
func (w *world) remoteReader(n *node, who *tenant) func() {
	reached := map[string]int{}
	note := func(set string, place int) {
		if place < reached[set] {
			w.breach(remoteFollows, "the remote client of %s went back from state %d of %s to %d", n.name, reached[set], set, place)
		}
		reached[set] = place
	}
	return func() {
		if codes := w.readRemote(n, who, editedSet); codes != nil {
			_, edits := w.ownLabel(who, codes)
			note(editedSet, edits)
		}
		if codes := w.readRemote(n, who, importedSets[0]); codes != nil {
			_, place := w.release(importedSets[0], codes)
			note(importedSets[0], place)
		}
	}
}

// checkRemote wants a node's remote client to come to the node's own answer. The writers must be still.
func (w *world) checkRemote(n *node, who *tenant, set string, want []resolved) {
	if n.remote != nil && !within(catchUpWithin, func() bool { return slices.Equal(w.readRemote(n, who, set), want) }) {
		w.breach(remoteFollows, "the remote client of %s differs from it on %s for %s", n.name, set, who.name)
	}
}
