//go:build deploy && unix

package faultrun

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

const freshWithin = time.Second

// check runs when the clients have stopped and the faults are over.
func (w *world) check() {
	w.nodes[0].Restart(w.t) // it now knows only what PostgreSQL has
	time.Sleep(freshWithin)
	for _, who := range w.tenants {
		w.checkCodes(who)
		w.checkStock(who)
		events := w.rest(who, "/events", new(string))
		w.checkEntries(who, oneEvent, events)
		w.checkEntries(who, auditedOnce, w.rest(who, "/audit", new(string)))
		if !slices.Equal(w.followed[who], events) {
			w.breach(noEventLost, "%s followed %d events, which are not the %d that there are", who.name, len(w.followed[who]), len(events))
		}
	}
	for _, seen := range w.sightings {
		w.checkSighting(seen)
	}
}

// checkCodes also adds sightings, which by now must be of the last states.
func (w *world) checkCodes(who *tenant) {
	for _, set := range append([]string{editedSet}, importedSets...) {
		first, err := w.read(w.nodes[0], who, set)
		w.must(err)
		for _, n := range w.nodes[1:] {
			if codes, err := w.read(n, who, set); err != nil || !slices.Equal(codes, first) {
				w.breach(nodesAgree, "%s differs on %s for %s (%v)", n.name, set, who.name, err)
			}
		}
		w.checkRemote(w.nodes[1], who, set, first)
		if set != editedSet {
			continue
		}
		var names []string
		for _, code := range first {
			names = append(names, code.Code)
		}
		if want := slices.Sorted(slices.Values(w.added[who])); !slices.Equal(names, want) {
			w.breach(writtenOnce, "%s added %v and has %v", who.name, want, names)
		}
	}
}

func (w *world) checkStock(who *tenant) {
	reply, err := proctest.Send[[]struct{ Stock json.Number }](w.t.Context(), w.anyNode(who), proctest.Post(proctest.Inventory+"/item-product/read", "", "{}"))
	w.must(err)
	if len(reply.Data) != 1 {
		w.breach(isolated, "%s has %d products", who.name, len(reply.Data))
	} else if stock, err := reply.Data[0].Stock.Float64(); err != nil || stock != float64(w.stock[who]) {
		w.breach(writtenOnce, "%s added %d to its stock and has %s", who.name, w.stock[who], reply.Data[0].Stock)
	}
}

// checkEntries wants one entry for each write that the tenant may see, and no other.
func (w *world) checkEntries(who *tenant, g guarantee, entries []entry) {
	surplus := map[string]int{}
	for _, e := range entries {
		if e.Tenant && e.TenantID != who.name {
			w.breach(isolated, "%s was shown %+v", who.name, e)
		}
		if slices.Contains(runsSets, e.ValueSet) {
			surplus[e.CorrelationID]++
		}
	}
	for _, write := range w.writes {
		if (write.owner == nil || write.owner == who) && (write.hasEvent || g == auditedOnce) {
			surplus[write.key]--
		}
	}
	for key, n := range surplus {
		if n != 0 {
			w.breach(g, "%s counts %+d for %s", who.name, n, key)
		}
	}
}

func (w *world) checkSighting(seen sighting) {
	history := w.histories[seen.history]
	what := fmt.Sprintf("%s showed %q as state %d of %s", seen.node.name, seen.value, seen.place, seen.history)
	if seen.place < 0 || seen.place >= len(history) || history[seen.place].value != seen.value {
		w.breach(writtenOnce, "%s, which no client was told", what)
		return
	}
	allowed := freshWithin
	if slices.ContainsFunc(w.outages, func(o outage) bool {
		return o.node == seen.node && seen.answered.After(o.from) && seen.asked.Before(o.to)
	}) {
		allowed = seen.node.maxStaleness
	}
	if later := history[seen.place+1:]; len(later) > 0 {
		if age := seen.asked.Sub(later[0].acknowledged); age > allowed {
			w.breach(fresh, "%s, %s after the next; %s is allowed", what, age, allowed)
		}
	}
}
