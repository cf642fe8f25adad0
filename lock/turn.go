package lock

import (
	"hash/maphash"
	"slices"
	"strings"
	"time"
)

const (
	// Callers with the same request who arrive within shareWindow of the first share
	// its turn, up to maxShare in all. These two bound the departure from arrival order.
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
	locker    *Locker
	claim     Claim // only ask changes it, and only its Ticket
	renews    bool
	opened    time.Time // before its first claim was sent
	shareHash uint64    // of its shareKey; zero if nobody may join
	joined    int
	waiters   []*Lease
	phase     phase
	timer     *time.Timer // for its next claim, its next renewal or its end

	// While it waits.
	answered     time.Time // when the store last did
	blocker      Status
	failure      error // of the last claim
	handedSerial int64 // positive once a release has handed it the lock
	woken        bool  // while it was asking
	listening    bool
	mayBeInStore bool // with a lock or a place

	// While it holds.
	holder      *Lease
	nextFence   int64
	confirmed   time.Time // when the last grant or renewal was asked for
	validUntil  time.Time
	provisional bool // it was handed over, and has not had its whole TTL yet
	exposed     bool // the holder has seen the token or changed the TTL
}

// shareKey is equal for requests that the store could not tell apart.
type shareKey struct {
	namespace, owner string
	keys             string // joined by NUL, which no key contains
	ttl              time.Duration
}

func (t *turn) shareKey() shareKey {
	return shareKey{namespace: t.claim.Namespace, owner: t.claim.Owner, keys: strings.Join(t.claim.Keys, "\x00"), ttl: t.claim.TTL}
}

var shareSeed = maphash.MakeSeed()

// turnFor returns the turn that a caller has unless it joins another. It runs without Locker.mu.
func (l *Locker) turnFor(req Request, ifHeld ifHeld) *turn {
	keys := distinct(req.Keys)
	t := l.newTurn(Claim{Hold: Hold{Namespace: req.Namespace, Keys: keys}, Owner: req.Owner, TTL: req.TTL})
	t.renews = !req.NoRenew
	if ifHeld == failIfHeld {
		return t
	}
	t.claim.Wait = min(max(req.TTL, minPlace), maxPlace)
	// A lock that is handed over lasts as long as a place, so it must be renewed up to its TTL.
	t.claim.HandOver = t.renews && len(keys) == 1 && t.claim.Wait <= req.TTL
	if t.renews && !l.config.StrictOrder {
		t.shareHash = maphash.Comparable(shareSeed, t.shareKey())
	}
	return t
}

func (l *Locker) newTurn(claim Claim) *turn {
	claim.Token = newToken(l.id)
	return &turn{locker: l, claim: claim, opened: time.Now()}
}

// admits reports whether the caller of a later turn may join this one instead.
func (t *turn) admits(later *turn) bool {
	return t.joined < maxShare && later.opened.Sub(t.opened) < shareWindow && t.shareKey() == later.shareKey()
}

// register makes the turn known to the Locker. The caller must run its ask.
func (t *turn) register() {
	l := t.locker
	l.turns.put(t.claim.Token, t)
	if t.shareHash != 0 {
		l.shareable.put(t.shareHash, t)
	}
	l.running.Add(1) // until stopWaiting
}

// unregister makes the Locker forget the turn.
func (t *turn) unregister() {
	l := t.locker
	l.turns.delete(t.claim.Token)
	if l.shareable.get(t.shareHash) == t {
		l.shareable.delete(t.shareHash)
	}
}

func (t *turn) join(lease *Lease) {
	lease.turn = t
	t.joined++
	t.waiters = append(t.waiters, lease)
}

func (t *turn) serveNext() {
	t.holder = t.waiters[0]
	t.waiters = t.waiters[1:]
	t.holder.fence = t.nextFence
	t.nextFence++
	if t.locker.config.Observe != nil {
		t.holder.acquired = time.Now()
	}
	close(t.holder.decided)
}

// canPassOn reports whether the next waiter can take over the lock as it
// stands: freshly confirmed, and under a token that nobody else knows.
func (t *turn) canPassOn() bool {
	return len(t.waiters) > 0 && !t.exposed && time.Since(t.confirmed) < t.claim.TTL/10
}

func (t *turn) failWaiters(err error) {
	for _, lease := range t.waiters {
		lease.refusal = err
		close(lease.decided)
	}
	t.waiters = nil
	t.wakeUp()
}

// finish ends the holder's lease and the turn. Any waiters move to a new turn
// at the front of the queue, whose ask the caller must run.
func (t *turn) finish(cause error, outcome Outcome) (successor *turn) {
	t.holder.end(cause, outcome)
	t.holder = nil
	t.stopTimer()
	t.unregister()
	if len(t.waiters) == 0 {
		return nil
	}
	successor = t.locker.newTurn(t.claim)
	successor.renews = t.renews
	successor.claim.Ticket = frontTicket
	successor.answered = successor.opened
	successor.blocker = Status{Key: t.claim.Keys[0]}
	for _, lease := range t.waiters {
		successor.join(lease)
	}
	t.waiters = nil
	successor.register()
	return successor
}

// giveUp is finish for a caller that leaves the store as it is.
func (t *turn) giveUp(cause error, outcome Outcome) {
	if successor := t.finish(cause, outcome); successor != nil {
		successor.askInBackground()
	}
}

// covers reports whether hold names any of the turn's keys.
func (t *turn) covers(hold Hold) bool {
	return hold.Namespace == t.claim.Namespace &&
		slices.ContainsFunc(hold.Keys, func(key string) bool { return slices.Contains(t.claim.Keys, key) })
}
