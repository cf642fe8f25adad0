package lock

import (
	"slices"
	"strings"
	"time"
)

const (
	// Like callers who arrive within shareWindow of the first share its turn,
	// up to maxShare in all. These two bound the departure from arrival order.
	shareWindow = 10 * time.Millisecond
	maxShare    = 8

	// A place in the queue lasts one TTL within these bounds unless refreshed,
	// so dead waiters lapse together, and soon.
	minPlace = 300 * time.Millisecond
	maxPlace = 3 * time.Second

	// frontTicket comes before every ticket that a store gives out.
	frontTicket = 1
)

// turn is one token's life in the store: first a place in the queue, then a
// lock, which its callers hold one after another. Unless they say otherwise,
// its methods need Locker.mu.
type turn struct {
	locker   *Locker
	claim    Claim // only pursue changes it, and only its Ticket
	renews   bool
	likeness likeness // zero if nobody may join
	opened   time.Time
	joined   int
	waiters  []*Lease
	first    [1]*Lease // room for the usual number of waiters

	// While it waits.
	answered time.Time // when the store last did
	blocker  Status
	failure  error // of the last step
	nudged   bool
	wake     chan struct{}

	// While it holds.
	holder     *Lease
	nextFence  int64
	confirmed  time.Time // when the last grant or renewal was asked for
	validUntil time.Time
	timer      *time.Timer
	personal   bool // the holder has seen the token or changed the TTL
}

// likeness is what callers must agree on for the store not to tell them apart.
type likeness struct {
	namespace, keys, owner string
	ttl                    time.Duration
}

// turnFor returns the turn that a caller is to join, and whether it is new.
func (l *Locker) turnFor(req Request, wait bool, now time.Time) (t *turn, opened bool) {
	var like likeness
	shares := wait && !req.NoRenew && !l.config.StrictOrder
	if shares {
		like = likeness{req.Namespace, strings.Join(req.Keys, "\x00"), req.Owner, req.TTL}
		if t = l.open.get(like); t != nil && t.joined < maxShare && now.Sub(t.opened) < shareWindow {
			return t, false
		}
	}
	claim := Claim{Hold: Hold{Namespace: req.Namespace, Keys: req.Keys}, Owner: req.Owner, TTL: req.TTL}
	if wait {
		claim.Wait = min(max(req.TTL, minPlace), maxPlace)
	}
	t = l.newTurn(claim, !req.NoRenew)
	if shares {
		t.likeness, t.opened = like, now
		l.open.put(like, t)
	}
	return t, true
}

func (l *Locker) newTurn(claim Claim, renews bool) *turn {
	claim.Token = newToken(l.id)
	t := &turn{locker: l, claim: claim, renews: renews}
	t.waiters = t.first[:0]
	l.turns.put(claim.Token, t)
	return t
}

func (t *turn) join(lease *Lease) {
	lease.turn = t
	t.joined++
	t.waiters = append(t.waiters, lease)
}

// hold begins the turn's tenure. Each grant is worth maxShare fences.
func (t *turn) hold(serial int64, sent time.Time) {
	t.nextFence = serial * maxShare
	t.answered = sent
	t.confirm(sent, t.claim.TTL)
	t.serveNext()
}

func (t *turn) serveNext() {
	t.holder, t.waiters = t.waiters[0], t.waiters[1:]
	t.holder.fence = t.nextFence
	t.nextFence++
	if t.locker.config.Observe != nil {
		t.holder.acquired = time.Now()
	}
	t.holder.settle()
}

// canPassOn reports whether the next waiter can take over the lock as it
// stands: with nearly a whole TTL, and a token that nobody else knows.
func (t *turn) canPassOn() bool {
	return len(t.waiters) > 0 && !t.personal && time.Since(t.confirmed) < t.claim.TTL/10
}

func (t *turn) failWaiters(err error) {
	for _, lease := range t.waiters {
		lease.refusal = err
		lease.settle()
	}
	t.waiters = nil
	t.nudge()
}

// finish ends the holder's lease and the turn. Any waiters move to a new turn
// at the front of the queue, which the caller must pursue.
func (t *turn) finish(cause error, outcome Outcome) (successor *turn) {
	t.holder.end(cause, outcome)
	t.holder = nil
	t.timer.Stop()
	t.retire()
	if len(t.waiters) == 0 {
		return nil
	}
	claim := t.claim
	claim.Ticket = frontTicket
	successor = t.locker.newTurn(claim, t.renews)
	successor.answered, successor.blocker = time.Now(), Status{Key: claim.Keys[0]}
	for _, lease := range t.waiters {
		successor.join(lease)
	}
	t.waiters = nil
	t.locker.running.Add(1)
	return successor
}

// giveUp is finish for a caller that leaves the store as it is.
func (t *turn) giveUp(cause error, outcome Outcome) {
	if successor := t.finish(cause, outcome); successor != nil {
		go successor.pursue()
	}
}

// retire makes the Locker forget the turn.
func (t *turn) retire() {
	l := t.locker
	l.turns.delete(t.claim.Token)
	if l.open.get(t.likeness) == t {
		l.open.delete(t.likeness)
	}
}

// covers reports whether hold names any of the turn's keys.
func (t *turn) covers(hold Hold) bool {
	return hold.Namespace == t.claim.Namespace &&
		slices.ContainsFunc(hold.Keys, func(key string) bool { return slices.Contains(t.claim.Keys, key) })
}
