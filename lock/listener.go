package lock

import (
	"context"
	"strconv"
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

// startListening adds a user, and subscribes if need be.
func (l *Locker) startListening() {
	l.listener.users++
	if l.listener.stop == nil {
		var ctx context.Context
		ctx, l.listener.stop = context.WithCancel(l.ctx)
		l.running.Go(func() { l.listen(ctx) })
	}
}

// stopListening removes a user. The subscription outlasts the last one by listenerLinger.
func (l *Locker) stopListening() {
	l.listener.users--
	if l.listener.users > 0 || l.closed {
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

// wake acts on a message of [Store.Listen].
func (l *Locker) wake(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(message) < TokenLength {
		for _, t := range l.turns.values() {
			t.wakeUp()
		}
		return
	}
	t := l.turns.get(message[:TokenLength])
	if t == nil {
		return
	}
	if serial, err := strconv.ParseInt(message[TokenLength:], 10, 64); err == nil && t.claim.HandOver {
		t.handedSerial = serial
	}
	t.wakeUp()
}
