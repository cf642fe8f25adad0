package pgbound

import (
	"math/rand/v2"
)

// The first halves of the advisory lock keys: "acum" and "acul" in ASCII.
const (
	markClass  = "1633908077"
	leaseClass = "1633908076"
)

// MarkCall is an SQL expression that marks its transaction. Its argument is [Mark.ID].
func MarkCall(argument string) string {
	return "pg_try_advisory_xact_lock_shared(" + markClass + ", " + argument + ")"
}

// A Mark stands for one open transaction of this node.
type Mark struct {
	// ID is what the transaction passes to [MarkCall].
	ID int32

	watcher   *Watcher
	interrupt func()
	round     int64 // the watcher's count of rounds when the transaction began
}

// NewMark registers a transaction that is about to begin. If its connection is found to have
// stalled, interrupt is called from another goroutine and must make its calls return.
func (w *Watcher) NewMark(interrupt func()) *Mark {
	w.mu.Lock()
	defer w.mu.Unlock()
	mark := &Mark{ID: rand.Int32(), watcher: w, interrupt: interrupt, round: w.rounds}
	w.open[mark] = struct{}{}
	return mark
}

// End says that the transaction is over. If its connection was broken, PostgreSQL may never
// hear of that, so the watcher terminates the session.
func (m *Mark) End(broken bool) {
	w := m.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.open, m)
	if broken && len(w.abandoned) < maxAbandoned {
		w.abandoned = append(w.abandoned, m.ID)
	}
}

// maxAbandoned bounds the list during an outage. The rest end later, for want of a lease.
const maxAbandoned = 1000
