package lock

import "time"

// Most locks are released within moments, so a lock with a TTL of minYoungTTL or
// more gets a timer of its own only if it is still held up to youngFor later.
const (
	youngFor    = 20 * time.Millisecond
	minYoungTTL = 100 * youngFor
)

// young is the turns that hold a lock and have no timer yet. Locker.mu guards it.
type young struct {
	turns []*turn
	due   bool // armYoung will run
}

func (l *Locker) addYoung(t *turn) {
	l.young.turns = append(l.young.turns, t)
	t.youngAt = len(l.young.turns)
	if !l.young.due {
		l.young.due = true
		time.AfterFunc(youngFor, l.armYoung)
	}
}

func (l *Locker) armYoung() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.young.turns) > 0 {
		l.young.turns[0].arm() // removes it
	}
	l.young = young{}
}

// remove does nothing to a turn that is not young.
func (y *young) remove(t *turn) {
	if t.youngAt == 0 {
		return
	}
	last := len(y.turns) - 1
	moved := y.turns[last]
	y.turns[t.youngAt-1], moved.youngAt = moved, t.youngAt
	y.turns[last], y.turns = nil, y.turns[:last]
	t.youngAt = 0
}
