package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// progressEvery is also how long work goes on before anything is said.
const progressEvery = time.Second

// progress reports long work, one line at a time, so that it suits a log as well as a terminal.
type progress struct {
	mu   sync.Mutex
	step string
	stop func()
}

func startProgress(w io.Writer, step string) *progress {
	p := &progress{step: step}
	began, stopped := time.Now(), make(chan struct{})
	var done sync.WaitGroup
	done.Go(func() {
		for pause := progressEvery; ; pause = min(pause+progressEvery, 5*progressEvery) {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
			}
			p.mu.Lock()
			step := p.step
			p.mu.Unlock()
			fmt.Fprintf(w, "%s ... %s\n", step, time.Since(began).Round(time.Second))
		}
	})
	p.stop = sync.OnceFunc(func() {
		close(stopped)
		done.Wait()
	})
	return p
}

func (p *progress) set(step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step = step
}
