//go:build deploy && unix

package faultrun

import (
	"fmt"
	"sync"
	"time"
)

// A guarantee is one thing that the checker asserts.
type guarantee string

const (
	answered      guarantee = "a retried write succeeds, and nothing is answered with 500"
	writtenOnce   guarantee = "an acknowledged write is there once"
	auditedOnce   guarantee = "a write has one audit record"
	oneEvent      guarantee = "a write has one event"
	noEventLost   guarantee = "a follower gets every event once and in order"
	wholeImports  guarantee = "no import is half applied"
	isolated      guarantee = "no tenant sees another's row"
	fresh         guarantee = "no read is staler than allowed"
	nodesAgree    guarantee = "every node gives the same answers"
	othersGoOn    guarantee = "writes to other sets go on while one is held"
	waitsEnd      guarantee = "a frozen node's hold ends, and a node gets over stalled connections"
	oneAnswer     guarantee = "no revision or cursor has two answers"
	lossNoticed   guarantee = "every node agrees with the database within 1 s of a loss"
	remoteFollows guarantee = "a remote client catches up, and goes back only after a loss"
	noLostReplay  guarantee = "a lost write is not replayed"
)

// A write is an acknowledged change to reference data. Its key is its correlation id.
type write struct {
	key      string
	owner    *tenant // nil for the baseline
	hasEvent bool
}

// A state is one value in the history of a list or of a tenant's own code.
type state struct {
	value        string
	acknowledged time.Time
}

// A sighting is a node's answer: the state at some place in a history.
type sighting struct {
	history, value  string
	place           int
	node            *node
	asked, answered time.Time
}

// An outage is a time in which a node could not reach PostgreSQL.
type outage struct {
	node     *node
	from, to time.Time
}

// The ledger is what clients were told, and what was done to the servers.
type ledger struct {
	mu        sync.Mutex
	writes    []write
	histories map[string][]state
	added     map[*tenant][]string // codes
	stock     map[*tenant]int
	followed  map[*tenant][]entry
	sightings []sighting
	outages   []outage
	replays   int
	broken    map[guarantee][]string
}

func newLedger() *ledger {
	return &ledger{
		histories: map[string][]state{}, added: map[*tenant][]string{}, stock: map[*tenant]int{},
		followed: map[*tenant][]entry{}, broken: map[guarantee][]string{},
	}
}

func (l *ledger) note(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *ledger) reached(history, value string) {
	l.note(func() { l.histories[history] = append(l.histories[history], state{value, time.Now()}) })
}

func (l *ledger) breach(g guarantee, format string, args ...any) {
	l.note(func() { l.broken[g] = append(l.broken[g], fmt.Sprintf(format, args...)) })
}
