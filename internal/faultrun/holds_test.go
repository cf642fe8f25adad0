//go:build deploy && unix

package faultrun

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

// These faults hold something up. Nothing but what is held may wait.

const (
	// Only probes write to probedSet, and only the host to hostsSet.
	probedSet = "probed"
	hostsSet  = "hosts"

	// probeWithin is less than a writer may wait for a set, or in the server's queue.
	probeWithin      = 4 * time.Second
	holdEndsWithin   = time.Minute
	stallEndsWithin  = 30 * time.Second
	hostHoldsFor     = 12 * time.Second
	waitersAtOneNode = 24 // more than its pool has connections
)

func probeCall() proctest.Call {
	key := "probe-" + rand.Text()
	return proctest.Post(proctest.Lists+"/tenant-codes", key, fmt.Sprintf(`{"valueSet":%q,"code":%q,%s}`, probedSet, key, labels("Probe")))
}

// probe makes one attempt at a write to a set that nothing holds.
func (w *world) probe(n *node) error {
	ctx, cancel := context.WithTimeout(w.t.Context(), probeWithin)
	defer cancel()
	_, err := proctest.Send[struct{}](ctx, w.at(n, w.prober), probeCall())
	return err
}

// crowd has writers wait for a held set at each node, and wants other writes to go on meanwhile.
func (w *world) crowd(heldSet string, nodes []*node, during func()) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(w.t.Context())
	defer stop()
	for _, n := range nodes {
		for i := range waitersAtOneNode {
			client := w.at(n, w.crowders[i%len(w.crowders)])
			running.Go(func() {
				repeat(ctx, 200*time.Millisecond, func() {
					// There is no such code, so a writer that gets its turn changes nothing.
					_, _ = proctest.Send[struct{}](ctx, client, proctest.Call{
						Method: http.MethodPatch, Path: proctest.Lists + "/value-sets/" + heldSet + "/codes/NONE", Key: rand.Text(), Body: `{"sortOrder":1}`,
					})
				})
			})
		}
		running.Go(func() {
			repeat(ctx, 200*time.Millisecond, func() {
				if err := w.probe(n); err != nil {
					w.breach(othersGoOn, "%s, while %s is held: %v", n.name, heldSet, err)
				}
			})
		})
	}
	during()
}

func (w *world) freezeMidCommit() {
	caught := w.catchCommit(func(n *node) { w.must(n.Freeze()) })
	others := slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n == caught.node })
	w.withoutPostgres([]*node{caught.node}, func() {
		defer func() { w.must(caught.node.Thaw()) }()
		w.crowd(caught.set, others, func() {
			if !within(holdEndsWithin, func() bool { return w.statusOf(caught.transaction) != "in progress" }) {
				w.breach(waitsEnd, "%s has been frozen for %s, and still holds %s", caught.node.name, holdEndsWithin, caught.set)
			}
		})
	})
}

func (w *world) leaveHostTransactionOpen() {
	host := w.host.Command(w.t, nil, w.databaseURL, hostsSet)
	host.Stderr = w.t.Output()
	input, err := host.StdinPipe()
	w.must(err)
	output, err := host.StdoutPipe()
	w.must(err)
	w.must(host.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	w.must(err)

	w.crowd(hostsSet, w.nodes, func() { time.Sleep(hostHoldsFor) })
	w.must(input.Close())
	w.must(host.Wait()) // its transaction must still be its own to end
}

// stallConnections stalls a node's pool while all of it is in use, by clients that never hang up.
func (w *world) stallConnections(n *node) {
	patient := &http.Client{Transport: w.direct.Transport, Timeout: stallEndsWithin}
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(w.t.Context())
	defer stop()
	for i := range waitersAtOneNode {
		client := w.at(n, w.crowders[i%len(w.crowders)])
		client.HTTP = patient
		running.Go(func() {
			repeat(ctx, 0, func() {
				call := proctest.Get(proctest.Lists + "/audit?limit=1")
				if i%2 == 0 {
					call = probeCall()
				}
				if _, err := proctest.Send[struct{}](w.t.Context(), client, call); errors.Is(err, context.DeadlineExceeded) {
					w.breach(waitsEnd, "%s, on stalled connections: %v", n.name, err)
				}
			})
		})
	}
	time.Sleep(faultLasts)

	w.withoutPostgres([]*node{n}, func() {
		n.database.StallOpen()
		defer n.database.Heal()
		time.Sleep(faultLasts)
		stop()
		if !within(stallEndsWithin, func() bool { return w.probe(n) == nil }) {
			w.breach(waitsEnd, "%s takes no writes %s after its connections stalled", n.name, stallEndsWithin)
		}
		running.Wait()
	})
}

// within reports whether a condition comes to hold in time.
func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// repeat calls step, with pauses, until ctx ends.
func repeat(ctx context.Context, pause time.Duration, step func()) {
	for ctx.Err() == nil {
		step()
		time.Sleep(pause)
	}
}
