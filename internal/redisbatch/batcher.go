// Package redisbatch sends the steps of concurrent callers to Redis as one
// script, which costs the server and the client far less than a script each.
// Only the Redis stores of idempotency and lock import it.
package redisbatch

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A lane may have minInFlight scripts under way, so that Redis and this process
	// work at once, and one more for each spacing in the round trip, up to
	// maxInFlight: a near server is best used by large batches, a far one by many.
	// TestAFarServerAddsLittleWait measures the gain.
	minInFlight = 2
	maxInFlight = 16
	spacing     = 300 * time.Microsecond
	// maxWeight keeps a script short, since Redis does nothing else meanwhile.
	maxWeight = 128
)

// Send runs the steps of one lane as a script, and writes each reply into its
// step. An error is that of every step. It may reorder the steps, which are
// used again once it returns.
type Send[Step any] func(ctx context.Context, lane string, steps []*Step) error

// Batcher never waits for company: a lone caller sends its own step, and a
// batch is whatever has gathered while earlier scripts were under way. It has
// goroutines only while callers wait.
type Batcher[Step any] struct {
	send    Send[Step]
	timeout time.Duration
	spare   sync.Pool // of *Step; saves an allocation a step, which row S10 of the benchmark counts

	roundTrip atomic.Int64 // in nanoseconds

	mu    sync.Mutex
	lanes map[string]*lane[Step] // those with scripts under way
}

// lane is the traffic that may share a script.
type lane[Step any] struct {
	inFlight int
	waiting  []*batch[Step]
	lastSize int // of a batch, to guess the next one's
}

type batch[Step any] struct {
	steps  []*Step
	weight int
	done   chan struct{}
	err    error
}

// New returns a Batcher whose scripts are bounded by timeout. No caller's
// context can bound them, as one script serves many callers.
func New[Step any](timeout time.Duration, send Send[Step]) *Batcher[Step] {
	b := &Batcher[Step]{send: send, timeout: timeout, lanes: map[string]*lane[Step]{}}
	b.spare.New = func() any { return new(Step) }
	b.roundTrip.Store(int64(spacing * maxInFlight)) // until the first reply
	return b
}

// Do sends a step, together with others of its lane if there are any, and
// returns it with its reply. The weight of a plain step on one key is 1.
func (b *Batcher[Step]) Do(laneName string, step Step, weight int) (Step, error) {
	shared, _ := b.spare.Get().(*Step)
	*shared = step
	err := b.submit(laneName, shared, weight)
	step = *shared
	var none Step
	*shared = none
	b.spare.Put(shared)
	return step, err
}

// DoAlone is Do for a step that must have a script of its own.
func (b *Batcher[Step]) DoAlone(step Step) (Step, error) {
	_, err := b.run("", []*Step{&step})
	return step, err
}

func (b *Batcher[Step]) submit(laneName string, step *Step, weight int) error {
	b.mu.Lock()
	ln := b.lanes[laneName]
	if ln == nil {
		ln = &lane[Step]{}
		b.lanes[laneName] = ln
	}
	if ln.inFlight >= min(minInFlight+int(b.roundTrip.Load()/int64(spacing)), maxInFlight) {
		joined := ln.gather(step, weight)
		b.mu.Unlock()
		<-joined.done
		return joined.err
	}
	ln.inFlight++
	b.mu.Unlock()

	outage, err := b.run(laneName, []*Step{step})
	if next := b.next(laneName, ln, outage); next != nil {
		go b.drain(laneName, ln, next)
	}
	return err
}

func (ln *lane[Step]) gather(step *Step, weight int) *batch[Step] {
	if n := len(ln.waiting); n == 0 || ln.waiting[n-1].weight >= maxWeight {
		ln.waiting = append(ln.waiting, &batch[Step]{steps: make([]*Step, 0, ln.lastSize+8), done: make(chan struct{})})
	}
	joined := ln.waiting[len(ln.waiting)-1]
	joined.steps = append(joined.steps, step)
	joined.weight += weight
	return joined
}

// drain sends batches until none is waiting.
func (b *Batcher[Step]) drain(laneName string, ln *lane[Step], current *batch[Step]) {
	for current != nil {
		var outage error
		outage, current.err = b.run(laneName, current.steps)
		close(current.done)
		// The callers just answered may have their next steps ready. In row S8 of the
		// benchmark, letting them run first makes batches half as large again.
		runtime.Gosched()
		current = b.next(laneName, ln, outage)
	}
}

// next returns the batch to send, or gives up the right to send. In an outage
// the waiting batches fail too, rather than each sitting it out in turn.
func (b *Batcher[Step]) next(laneName string, ln *lane[Step], outage error) *batch[Step] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if outage != nil {
		for _, waiting := range ln.waiting {
			waiting.err = outage
			close(waiting.done)
		}
		ln.waiting = nil
	}
	if len(ln.waiting) > 0 {
		first := ln.waiting[0]
		ln.waiting = slices.Delete(ln.waiting, 0, 1)
		ln.lastSize = len(first.steps)
		return first
	}
	ln.inFlight--
	if ln.inFlight == 0 {
		delete(b.lanes, laneName)
	}
	return nil
}

// run sends one script. A failure that was slow in coming is also an outage,
// whether the client waited for a reply or kept trying to connect.
func (b *Batcher[Step]) run(laneName string, steps []*Step) (outage, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	sent := time.Now()
	err = b.send(ctx, laneName, steps)
	took := time.Since(sent)
	// The quickest of recent round trips shows the distance rather than the load.
	// An update lost to a race does no harm.
	b.roundTrip.Store(min(int64(took), b.roundTrip.Load()+int64(time.Microsecond)))
	if took > b.timeout/8 {
		outage = err
	}
	return outage, err
}
