package lock

import "time"

// runnerLinger is how long runners stay to take further turns. Growing a new
// goroutine's stack costs as much as the rest of a call.
const runnerLinger = time.Second

// runners pursue the turns of callers who may leave. Locker.mu guards them.
type runners struct {
	errands   chan *turn // idle runners receive from it; nil while there are none
	dismissal *time.Timer
}

// dispatch pursues a turn in the background. It needs Locker.mu.
func (l *Locker) dispatch(t *turn) {
	if l.runners.errands == nil {
		l.runners = runners{make(chan *turn), time.AfterFunc(runnerLinger, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.runners.dismiss()
		})}
	}
	select {
	case l.runners.errands <- t:
	default:
		errands := l.runners.errands
		l.running.Go(func() {
			t.pursue()
			for t := range errands {
				t.pursue()
			}
		})
	}
}

// dismiss ends each runner once it is idle.
func (r *runners) dismiss() {
	if r.errands != nil {
		r.dismissal.Stop()
		close(r.errands)
		r.errands = nil
	}
}
