package lock

import (
	"context"
	"time"
)

const (
	listenerLinger = 5 * time.Second
	listenerRetry  = 250 * time.Millisecond
)

// listener is the Locker's subscription to wake-ups. It runs only while
// callers wait, and a little longer. Locker.mu guards it.
type listener struct {
	users int
	stop  context.CancelFunc // nil while it is not running
	idle  *time.Timer
}

func (l *Locker) needListener() {
	if l.listener.users++; l.listener.stop == nil {
		var ctx context.Context
		ctx, l.listener.stop = context.WithCancel(l.ctx)
		l.running.Go(func() { l.listen(ctx) })
	}
}

func (l *Locker) spareListener() {
	if l.listener.users--; l.listener.users > 0 || l.closed {
		return
	}
	if l.listener.idle != nil {
		l.listener.idle.Reset(listenerLinger)
		return
	}
	l.listener.idle = time.AfterFunc(listenerLinger, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.listener.users == 0 {
			l.listener.halt()
		}
	})
}

func (n *listener) halt() {
	if n.stop != nil {
		n.stop()
		n.stop = nil
	}
	if n.idle != nil {
		n.idle.Stop()
	}
}

func (l *Locker) listen(ctx context.Context) {
	var warned time.Time
	for {
		err := l.store.Listen(ctx, l.id, l.wake)
		if ctx.Err() == nil && time.Since(warned) > time.Minute {
			warned = time.Now()
			l.config.Logger.Warn("lock: cannot listen for releases; waiters poll meanwhile", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(listenerRetry):
		}
	}
}

// wake makes the turn with this token ask the store again; "" means every turn.
func (l *Locker) wake(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if token == "" {
		for _, t := range l.turns.values() {
			t.nudge()
		}
	} else if t := l.turns.get(token); t != nil {
		t.nudge()
	}
}
