package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Locker takes, renews and releases locks in one store. It is safe for
// concurrent use, and a process needs only one.
type Locker struct {
	store   Store
	config  Config
	id      string          // begins every token, and names the listener
	ctx     context.Context // of background work; ends with Close
	cancel  context.CancelFunc
	running sync.WaitGroup

	idleRunners chan *turn // those that are idle receive from it

	// mu guards the fields below, and the changing fields of every turn and
	// lease. Code that can end a lease gives it up through unlock.
	mu        sync.Mutex
	closed    bool
	turns     shrinkingMap[string, *turn] // by token
	shareable shrinkingMap[uint64, *turn] // the latest turn of each request, by shareHash
	untimed   []*turn                     // granted within the last timerDelay
	listener  listener
	events    []Event // for the observer, once mu is free
}

// New returns a Locker on store. Close it before the store.
func New(store Store, config Config) (*Locker, error) {
	if store == nil {
		return nil, invalid("the store is nil")
	}
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	return &Locker{
		store: store, config: config, id: newToken("")[:ListenerLength],
		ctx: ctx, cancel: cancel, idleRunners: make(chan *turn),
	}, nil
}

// Acquire waits for the lock until ctx ends or req.MaxWait has passed. The
// lease outlives ctx: the caller must release it.
//
// If the store is down, Acquire fails at once with [ErrUnavailable]. A caller
// that is already in the queue sits out an outage of up to its TTL.
func (l *Locker) Acquire(ctx context.Context, req Request) (*Lease, error) {
	return l.acquire(ctx, req, waitIfHeld)
}

// TryAcquire takes the lock if it is free and nobody waits for it. Otherwise
// it returns a [*HeldError].
func (l *Locker) TryAcquire(ctx context.Context, req Request) (*Lease, error) {
	return l.acquire(ctx, req, failIfHeld)
}

// Do waits for the lock like [Locker.Acquire], runs fn and releases the lock,
// even if fn panics. The context of fn ends with ctx or with the lease.
//
// Do returns fn's error, joined by [ErrNotHeld] if the lock was lost while fn
// ran. A release that fails is only logged, since the work is done and the
// lock will run out.
func (l *Locker) Do(ctx context.Context, req Request, fn func(context.Context, *Lease) error) error {
	lease, err := l.Acquire(ctx, req)
	if err != nil {
		return err
	}
	return lease.run(ctx, fn)
}

// TryDo is [Locker.Do] without the wait.
func (l *Locker) TryDo(ctx context.Context, req Request, fn func(context.Context, *Lease) error) error {
	lease, err := l.TryAcquire(ctx, req)
	if err != nil {
		return err
	}
	return lease.run(ctx, fn)
}

// Release frees those keys that hold.Token holds, whichever process took them,
// and returns their number. If that is not all of them, as with a wrong or
// expired token, the error is [ErrNotHeld]. Others' locks are never touched.
//
// A live lease of another Locker learns of the release only at its next
// renewal, so release by token what has been detached or abandoned.
func (l *Locker) Release(ctx context.Context, hold Hold) (released int, err error) {
	hold, err = l.checkHold(hold)
	if err != nil {
		return 0, err
	}
	l.mu.Lock()
	if t := l.turns.get(hold.Token); t != nil && t.holder != nil && t.covers(hold) {
		t.giveUp(errReleased, Released)
	}
	l.unlock()

	released, _, err = l.release(ctx, hold)
	if err == nil && released < len(hold.Keys) {
		err = fmt.Errorf("%w: the token held %d of %d keys", ErrNotHeld, released, len(hold.Keys))
	}
	return released, err
}

// Extend makes a lock last at least ttl from now, whichever process took it.
// Unless hold.Token holds every key, it changes nothing and returns [ErrNotHeld].
func (l *Locker) Extend(ctx context.Context, hold Hold, ttl time.Duration) error {
	if err := checkTTL("the TTL", ttl); err != nil {
		return err
	}
	hold, err := l.checkHold(hold)
	if err != nil {
		return err
	}
	return l.extend(ctx, hold, ttl)
}

// Status says who holds each key and for how long, in the order given.
func (l *Locker) Status(ctx context.Context, namespace string, keys ...string) (statuses []Status, err error) {
	if err := cmp.Or(checkKeys(namespace, keys), l.checkOpen()); err != nil {
		return nil, err
	}
	err = retryQuickly(ctx, func() error {
		statuses, err = l.store.Status(ctx, namespace, keys)
		return err
	})
	return statuses, err
}

// Close fails every waiter with [ErrClosed], ends and releases every lease
// that is not detached, and waits for the Locker's goroutines. Let work under
// a lock finish first. If the store is down, the locks are left to run out.
func (l *Locker) Close() error {
	var held []Hold
	l.mu.Lock()
	l.closed = true
	for _, t := range l.turns.values() {
		t.failWaiters(ErrClosed)
		if t.holder != nil {
			held = append(held, t.claim.Hold)
			t.giveUp(errShutDown, Released)
		}
	}
	l.listener.halt()
	l.unlock()
	l.cancel()

	releases, ctx := errgroup.WithContext(context.Background())
	releases.SetLimit(32)
	for _, hold := range held {
		if ctx.Err() != nil {
			break
		}
		releases.Go(func() error {
			_, _, err := l.release(context.Background(), hold)
			return err
		})
	}
	err := releases.Wait()
	l.running.Wait()
	return err
}

func (l *Locker) checkOpen() error {
	if l.ctx.Err() != nil {
		return ErrClosed
	}
	return nil
}

func (l *Locker) checkHold(hold Hold) (Hold, error) {
	if err := cmp.Or(checkKeys(hold.Namespace, hold.Keys), l.checkOpen()); err != nil {
		return hold, err
	}
	if !isToken(hold.Token) {
		return hold, fmt.Errorf("%w: that is not a lock token", ErrNotHeld)
	}
	hold.Keys = distinct(hold.Keys)
	return hold, nil
}

// release also reports whether it took several attempts, in which case one
// whose reply was lost may have freed keys that go uncounted.
func (l *Locker) release(ctx context.Context, hold Hold) (released int, repeated bool, err error) {
	attempts := 0
	err = retryQuickly(ctx, func() error {
		attempts++
		released, err = l.store.Release(ctx, hold)
		return err
	})
	return released, attempts > 1, err
}

func (l *Locker) extend(ctx context.Context, hold Hold, ttl time.Duration) error {
	var held bool
	err := retryQuickly(ctx, func() (err error) {
		held, err = l.store.Extend(ctx, hold, ttl)
		return err
	})
	if err == nil && !held {
		return errGone
	}
	return err
}

// retryQuickly repeats a step that fails quickly, because after a restart of the
// store each pooled connection fails once. Its error is ErrUnavailable.
func retryQuickly(ctx context.Context, step func() error) error {
	const attempts, quick = 6, 500 * time.Millisecond
	began := time.Now()
	for attempt := 1; ; attempt++ {
		err := step()
		if err == nil {
			return nil
		}
		if attempt == attempts || ctx.Err() != nil || time.Since(began) > quick {
			return unavailable(err)
		}
	}
}

// unlock frees mu and then tells the observer what happened under it.
func (l *Locker) unlock() {
	events := l.events
	l.events = nil
	l.mu.Unlock()
	for _, event := range events {
		l.config.Observe(event)
	}
}

func (l *Locker) observeAttempt(namespace string, began time.Time, err error) {
	if l.config.Observe == nil {
		return
	}
	outcome := Acquired
	if errors.Is(err, ErrUnavailable) {
		outcome = Unavailable
	} else if err != nil {
		outcome = NotAcquired
	}
	l.config.Observe(Event{Outcome: outcome, Namespace: namespace, Duration: time.Since(began)})
}

func (l *Locker) warn(message string, hold Hold, err error) {
	l.config.Logger.Warn("lock: "+message, "namespace", hold.Namespace, "key", hold.Keys[0], "error", err)
}
