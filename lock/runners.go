package lock

import (
	"context"
	"time"
)

// runnerLife is how long a runner stays for further turns.
const runnerLife = time.Second

// askInBackground has a runner make the turn's claim. A runner is a goroutine that is used
// again, because a new one must first grow its stack. That gives callers with a context
// that can be cancelled a tenth more locks a second (benchmarks S12 and S13).
func (t *turn) askInBackground() {
	l := t.locker
	select {
	case l.idleRunners <- t:
	default:
		l.running.Go(func() { l.runTurns(t) })
	}
}

func (l *Locker) runTurns(t *turn) {
	life, cancel := context.WithTimeout(l.ctx, runnerLife)
	defer cancel()
	for {
		t.ask()
		select {
		case t = <-l.idleRunners:
		case <-life.Done():
			return
		}
	}
}
