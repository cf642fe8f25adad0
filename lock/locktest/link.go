package locktest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/acuan/acuan/lock"
)

var errLinkDown = errors.New("locktest: the link is down")

// fault stands around each step. It decides whether and when the step runs,
// and what its caller is told.
type fault func(step func() error) error

func down(func() error) error { return errLinkDown }

func loseReply(step func() error) error { return errors.Join(step(), errLinkDown) }

// link is a client's way to a store, which a test can break.
type link struct {
	lock.Store
	fault    atomic.Pointer[fault]
	whole    sync.RWMutex  // is shared by the steps that run without a fault
	queued   chan struct{} // gets a value when a claim has taken a place
	renewals atomic.Int64  // attempted
}

// set waits for steps that are under way, since one that came after it would escape the fault.
func (l *link) set(f fault) {
	l.whole.Lock()
	defer l.whole.Unlock()
	l.fault.Store(&f)
}

func (l *link) heal() { l.fault.Store(nil) }

func (l *link) pass(step func() error) error {
	l.whole.RLock()
	if f := l.fault.Load(); f != nil {
		l.whole.RUnlock()
		return (*f)(step)
	}
	defer l.whole.RUnlock()
	return step()
}

func (l *link) Acquire(ctx context.Context, claim lock.Claim) (answer lock.Answer, err error) {
	err = l.pass(func() error {
		answer, err = l.Store.Acquire(ctx, claim)
		return err
	})
	if err != nil {
		return lock.Answer{}, err
	}
	if answer.Ticket > 0 {
		select {
		case l.queued <- struct{}{}:
		default:
		}
	}
	return answer, nil
}

// Listen puts each message through the link's fault, as if it were the reply to a step.
func (l *link) Listen(ctx context.Context, listener string, wake func(message string)) error {
	return l.Store.Listen(ctx, listener, func(message string) {
		if l.fault.Load() == nil {
			wake(message)
			return
		}
		go func() { // a fault may block, and wake must not
			if l.pass(func() error { return nil }) == nil {
				wake(message)
			}
		}()
	})
}

func (l *link) Extend(ctx context.Context, hold lock.Hold, ttl time.Duration) (held bool, err error) {
	defer l.renewals.Add(1)
	err = l.pass(func() error {
		held, err = l.Store.Extend(ctx, hold, ttl)
		return err
	})
	return held, err
}

func (l *link) Release(ctx context.Context, hold lock.Hold) (released int, err error) {
	err = l.pass(func() error {
		released, err = l.Store.Release(ctx, hold)
		return err
	})
	return released, err
}
