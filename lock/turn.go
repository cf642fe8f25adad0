package lock

import (
	"hash/maphash"
	"slices"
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
	likeness uint64 // a hash of what admits compares; zero if nobody may join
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
	timer      *time.Timer // nil while it is young
	youngAt    int         // its position among the young, counted from 1
	personal   bool        // the holder has seen the token or changed the TTL
}

// turnOf returns the turn that a caller has unless it joins another. It runs without Locker.mu.
func (l *Locker) turnOf(req Request, wait bool, now time.Time) *turn {
	t := l.newTurn(Claim{Hold: Hold{Namespace: req.Namespace, Keys: distinct(req.Keys)}, Owner: req.Owner, TTL: req.TTL}, !req.NoRenew)
	if !wait {
		return t
	}
	t.claim.Wait = min(max(req.TTL, minPlace), maxPlace)
	if t.renews && !l.config.StrictOrder {
		type terms struct {
			namespace, owner string
			ttl              time.Duration
		}
		t.likeness, t.opened = maphash.Comparable(likenessSeed, terms{req.Namespace, req.Owner, req.TTL}), now
		for _, key := range t.claim.Keys {
			t.likeness = t.likeness*31 + maphash.String(likenessSeed, key)
		}
	}
	return t
}

var likenessSeed = maphash.MakeSeed()

func (l *Locker) newTurn(claim Claim, renews bool) *turn {
	claim.Token = newToken(l.id)
	t := &turn{locker: l, claim: claim, renews: renews}
	t.waiters = t.first[:0]
	return t
}

// admits reports whether the caller of a like turn may join this one instead:
// in time, and with a claim that the store could not tell apart.
func (t *turn) admits(like *turn) bool {
	a, b := &t.claim, &like.claim
	return t.joined < maxShare && like.opened.Sub(t.opened) < shareWindow &&
		a.Namespace == b.Namespace && a.Owner == b.Owner && a.TTL == b.TTL && slices.Equal(a.Keys, b.Keys)
}

// begin makes the turn known to the Locker. The caller must have it pursued.
func (t *turn) begin() {
	l := t.locker
	l.turns.put(t.claim.Token, t)
	if t.likeness != 0 {
		l.open.put(t.likeness, t)
	}
	l.running.Add(1)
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
	t.disarm()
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
	successor.begin()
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
