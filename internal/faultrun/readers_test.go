//go:build deploy && unix

package faultrun

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

// firstReleaseVersion follows version 1, the empty set.
const firstReleaseVersion = 2

type resolved struct{ Code, Label, Revision string }

// passing reports whether an error is one that a fault may cause: a 503, or no answer.
func passing(err error) bool {
	refusal, ok := errors.AsType[*proctest.StatusError](err)
	return err != nil && (!ok || refusal.Status == http.StatusServiceUnavailable)
}

// read asks one node for a tenant's view of a set, and notes what it saw.
func (w *world) read(n *node, who *tenant, set string) ([]resolved, error) {
	seen := sighting{node: n, asked: time.Now()}
	reply, err := proctest.Send[struct{ Codes []resolved }](w.t.Context(), w.at(n, who),
		proctest.Get(proctest.Lists+"/tenant-codes?mode=resolved&valueSet="+set))
	if err != nil {
		if !passing(err) {
			w.breach(answered, "%s: %v", n.name, err)
		}
		return nil, err
	}
	seen.answered = time.Now()
	codes := reply.Data.Codes
	if set == editedSet {
		seen.history = who.name
		seen.value, seen.place = w.ownLabel(who, codes)
	} else {
		seen.history = set
		seen.value, seen.place = w.release(set, codes)
	}
	w.note(func() { w.sightings = append(w.sightings, seen) })
	return codes, nil
}

func (w *world) ownLabel(who *tenant, codes []resolved) (label string, edits int) {
	for _, code := range codes {
		owner, count, _ := strings.Cut(code.Label, "/")
		if owner != who.name {
			w.breach(isolated, "%s was shown %+v", who.name, code)
		} else if code.Code == ownCode {
			label = code.Label
			edits, _ = strconv.Atoi(count) // the checker compares the whole label
		}
	}
	return label, edits
}

func (w *world) release(set string, codes []resolved) (release string, place int) {
	if len(codes) != listSize+1 {
		w.breach(wholeImports, "%s has %d codes", set, len(codes))
		return "", 0
	}
	release = codes[0].Label
	for _, code := range codes {
		if code.Label != release || !strings.HasPrefix(code.Code, "C") && code.Code != release {
			w.breach(wholeImports, "%s has %+v beside %+v", set, code, codes[0])
			break
		}
	}
	text, _, _ := strings.Cut(codes[0].Revision, ".")
	version, _ := strconv.Atoi(text) // 0 is in no history
	return release, version - firstReleaseVersion
}

func (w *world) reader(n *node, random *rand.Rand) func() {
	return func() {
		set := editedSet
		if random.IntN(5) == 0 {
			set = pick(random, importedSets)
		}
		_, _ = w.read(n, pick(random, w.tenants), set) // a node may be down
	}
}

// An entry is an event or an audit record.
type entry struct {
	ID, ValueSet, TenantID, CorrelationID string
	Tenant                                bool
}

// page gets the events or audit records after a cursor, and moves the cursor on.
func (w *world) page(who *tenant, route string, cursor *string) []entry {
	path := proctest.Lists + route + "?limit=500"
	if *cursor != "" {
		path += "&cursor=" + *cursor
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		reply, err := proctest.Send[struct{ Events, Records []entry }](w.t.Context(), w.anyNode(who), proctest.Get(path))
		if err == nil {
			*cursor = reply.Meta.NextCursor
			return append(reply.Data.Events, reply.Data.Records...)
		}
		if !passing(err) || time.Now().After(deadline) {
			w.breach(answered, "%s: %v", who.name, err)
			return nil
		}
	}
}

// rest reads pages up to the last.
func (w *world) rest(who *tenant, route string, cursor *string) (all []entry) {
	for {
		page := w.page(who, route, cursor)
		all = append(all, page...)
		if len(page) == 0 || *cursor == "" {
			return all
		}
	}
}

// follower returns a function that catches up with a tenant's events.
func (w *world) follower(who *tenant) func() {
	var cursor string
	return func() {
		events := w.rest(who, "/events", &cursor)
		w.note(func() { w.followed[who] = append(w.followed[who], events...) })
	}
}
