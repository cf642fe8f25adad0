package redisstore

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
)

//go:embed steps.lua
var stepsSource string

var stepsScript = rueidis.NewLuaScriptRetryable(stepsSource)

const (
	verbClaim    = 'c'
	verbRenew    = 'n'
	verbComplete = 'r'
	verbRelease  = 'x'
)

// Redis serves nobody else while it runs a script, so a batch is kept small.
const (
	maxBatchSteps = 128
	maxBatchBytes = 1 << 20
	maxSenders    = 2
)

var errClosed = errors.New("the store is closed")

// A step is one atomic change to one key.
type step struct {
	verb   byte
	id     idempotency.Digest
	claim  [claimSize]byte
	expiry time.Duration
	result []byte
}

// A request is a step on its way to Redis, and then its answer.
type request struct {
	step
	held     []byte
	err      error
	answered chan struct{}
}

var requests = sync.Pool{New: func() any { return &request{answered: make(chan struct{}, 1)} }}

// A batcher sends the steps of concurrent callers as one script, which costs Redis and the
// client far less than a script each. It never waits for company: a batch is whatever has
// queued up while earlier ones were under way.
type batcher struct {
	client  rueidis.Client
	prefix  string
	timeout time.Duration
	direct  bool // keys may be on different servers; the client still pipelines

	mu      sync.Mutex
	queue   []*request
	senders int
	closed  bool
	active  sync.WaitGroup
}

// do applies a step. If another attempt has the key, it changes nothing and returns the key's value.
func (b *batcher) do(s step) (held []byte, err error) {
	r, _ := requests.Get().(*request)
	r.step = s

	b.mu.Lock()
	switch {
	case b.closed:
		b.mu.Unlock()
		return nil, errClosed
	case b.direct:
		b.active.Add(1)
		b.mu.Unlock()
		_ = b.send([]*request{r}) // the request has the error too
		b.active.Done()
	default:
		b.queue = append(b.queue, r)
		if b.senders < maxSenders && (b.senders == 0 || len(b.queue) > 1) {
			b.senders++
			b.active.Go(b.drain)
		}
		b.mu.Unlock()
	}

	<-r.answered
	held, err = r.held, r.err
	*r = request{answered: r.answered}
	requests.Put(r)
	return held, err
}

// drain sends batches until the queue is empty.
func (b *batcher) drain() {
	var batch []*request
	for {
		if batch = b.take(batch[:0]); len(batch) == 0 {
			return
		}
		if err := b.send(batch); errors.Is(err, context.DeadlineExceeded) {
			b.failQueued(err) // or each batch in a long queue would wait out a timeout of its own
		}
		runtime.Gosched() // the callers just answered may have their next steps ready
	}
}

// take moves the next batch out of the queue. If there is none, the sender is counted out.
func (b *batcher) take(batch []*request) []*request {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := 0
	for size := 0; n < min(len(b.queue), maxBatchSteps) && size < maxBatchBytes; n++ {
		size += len(b.queue[n].result)
	}
	if n == 0 {
		b.senders--
	}
	// Claims go first: once a script has written, Redis no longer refuses it for want of memory.
	for _, claims := range []bool{true, false} {
		for _, r := range b.queue[:n] {
			if (r.verb == verbClaim) == claims {
				batch = append(batch, r)
			}
		}
	}
	b.queue = slices.Delete(b.queue, 0, n)
	return batch
}

func (b *batcher) failQueued(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.queue {
		r.answer(nil, err)
	}
	b.queue = nil
}

// send runs the script and answers every request. It returns the error that they all got, if any.
func (b *batcher) send(batch []*request) error {
	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	keys, args := b.encode(batch)
	replies, err := stepsScript.Exec(ctx, b.client, keys, args).ToArray()
	if err == nil && len(replies) != len(batch) {
		err = fmt.Errorf("got %d replies to %d steps", len(replies), len(batch))
	}
	for i, r := range batch {
		switch {
		case err != nil:
			r.answer(nil, err)
		case replies[i].IsInt64():
			r.answer(nil, nil)
		default:
			r.answer(replies[i].AsBytes())
		}
	}
	return err
}

// encode cuts all keys and arguments from one buffer. It is not reused, since the client may
// still be writing a command after its timeout.
func (b *batcher) encode(batch []*request) (keys, args []string) {
	const digits = 20
	size := 0
	for _, r := range batch {
		size += 1 + len(b.prefix) + 2*len(r.id) + claimSize + digits + valuePrefix + len(r.result)
	}
	buf := make([]byte, 0, size)
	cut := func(filled []byte) string {
		buf = filled[len(filled):]
		return rueidis.BinaryString(filled)
	}

	all := make([]string, len(batch), 4*len(batch)+1)
	keys, args = all, all[len(batch):]
	for _, r := range batch {
		buf = append(buf, r.verb)
	}
	args = append(args, cut(buf))
	for i, r := range batch {
		keys[i] = cut(appendKey(buf, b.prefix, r.id))
		args = append(args, cut(append(buf, r.claim[:]...)))
		args = append(args, cut(strconv.AppendInt(buf, max(r.expiry.Milliseconds(), 1), 10)))
		if r.verb == verbComplete {
			args = append(args, cut(appendValue(buf, recordMark, idempotency.Digest(r.claim[1:]), r.result)))
		}
	}
	return keys, args
}

func (r *request) answer(held []byte, err error) {
	r.held, r.err = held, err
	r.answered <- struct{}{}
}

func (b *batcher) close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	b.active.Wait()
}
