package redislock

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/lock"
)

const (
	// A namespace may have one script under way, and one more for each spacing
	// in the round trip, up to maxInFlight: a near server is best used by large
	// batches, a far one by many. Steps that arrive meanwhile gather for the
	// next script, so a lone caller never waits for company.
	spacing     = 300 * time.Microsecond
	maxInFlight = 16
	// maxBatchKeys keeps a script short, since Redis does nothing else meanwhile.
	maxBatchKeys = 256
)

// step is a claim, or the release of its hold.
type step struct {
	claim   lock.Claim
	release bool
	reply   rueidis.RedisMessage
}

// batch is the steps of one script.
type batch struct {
	steps []*step
	keys  int
	done  chan struct{}
	err   error
}

// lane is one namespace's traffic. Store.mu guards it.
type lane struct {
	inFlight int
	waiting  []*batch
}

// submit runs a step, together with others if there are any. Config.Timeout
// bounds it rather than the caller's context, as a script serves many callers.
func (s *Store) submit(st *step) (rueidis.RedisMessage, error) {
	namespace := st.claim.Namespace
	s.mu.Lock()
	ln := s.lanes[namespace]
	if ln == nil {
		ln = &lane{}
		s.lanes[namespace] = ln
	}
	if ln.inFlight >= min(1+int(s.roundTrip.Load()/int64(spacing)), maxInFlight) {
		b := ln.gather(st)
		s.mu.Unlock()
		<-b.done
		return st.reply, b.err
	}
	ln.inFlight++
	s.mu.Unlock()

	err := s.send(namespace, []*step{st})
	if next := s.next(namespace, err); next != nil {
		go s.drain(namespace, next)
	}
	return st.reply, err
}

func (ln *lane) gather(st *step) *batch {
	if n := len(ln.waiting); n == 0 || ln.waiting[n-1].keys >= maxBatchKeys {
		ln.waiting = append(ln.waiting, &batch{steps: make([]*step, 0, 32), done: make(chan struct{})})
	}
	b := ln.waiting[len(ln.waiting)-1]
	b.steps = append(b.steps, st)
	b.keys += len(st.claim.Keys)
	return b
}

// drain sends batches until none is waiting.
func (s *Store) drain(namespace string, b *batch) {
	for ; b != nil; b = s.next(namespace, b.err) {
		b.err = s.send(namespace, b.steps)
		close(b.done)
	}
}

// next returns the batch to send after one that ended in err, or gives up the
// right to send. After a failure the waiting batches fail too, rather than each
// sitting out a timeout in turn.
func (s *Store) next(namespace string, err error) *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	ln := s.lanes[namespace]
	if err != nil {
		for _, b := range ln.waiting {
			b.err = err
			close(b.done)
		}
		ln.waiting = nil
	}
	if len(ln.waiting) > 0 {
		b := ln.waiting[0]
		ln.waiting = ln.waiting[1:]
		return b
	}
	if ln.inFlight--; ln.inFlight == 0 {
		delete(s.lanes, namespace)
	}
	return nil
}

// send runs the steps as one script, whose head describes the arguments.
func (s *Store) send(namespace string, steps []*step) error {
	stem := s.stem(namespace)
	keys := append(make([]string, 0, 4+len(steps)), stem+"counter", stem+"queue", stem+"deadlines", stem+"tickets")
	args := append(make([]string, 0, 2+2*len(steps)), s.channel, "")
	ordered := make([]*step, 0, len(steps))
	for _, st := range steps {
		if st.release {
			ordered = append(ordered, st)
			args = append(args, st.claim.Token)
			if n := len(st.claim.Keys); n > 1 {
				args[len(args)-1] += strconv.Itoa(n)
			}
		}
	}
	args[1] = strconv.Itoa(len(ordered))
	var last terms
	var lastText string
	for _, st := range steps {
		if c := &st.claim; !st.release {
			ordered = append(ordered, st)
			if next := (terms{len(c.Keys), c.TTL, c.Wait, c.Ticket}); next != last {
				last, lastText = next, next.String()
			}
			args = append(args, c.Token+c.Owner, lastText)
		}
	}
	for _, st := range ordered {
		keys = appendLockKeys(keys, stem, st.claim.Keys)
	}

	sent := time.Now()
	replies, err := results(stepsScript.Exec(s.timeoutFrom(sent), s.client, keys, args), len(ordered))
	s.noteRoundTrip(time.Since(sent))
	for i, reply := range replies {
		ordered[i].reply = reply
	}
	return err
}

// sharedTimeout bounds the scripts that are sent before renewAt.
type sharedTimeout struct {
	ctx     context.Context
	renewAt time.Time
}

// timeoutFrom returns a context that ends about Config.Timeout after now. Many
// scripts share it, since setting a timer for each would wake a thread each time.
func (s *Store) timeoutFrom(now time.Time) context.Context {
	shared := s.timeout.Load()
	if shared == nil || now.After(shared.renewAt) {
		ctx, cancel := context.WithTimeout(context.Background(), s.config.Timeout)
		_ = cancel // the timeout itself frees it
		shared = &sharedTimeout{ctx, now.Add(s.config.Timeout / 16)}
		s.timeout.Store(shared)
	}
	return shared.ctx
}

// noteRoundTrip keeps the quickest of recent round trips, which shows the
// distance rather than the load. An update lost to a race does no harm.
func (s *Store) noteRoundTrip(took time.Duration) {
	s.roundTrip.Store(min(int64(took), s.roundTrip.Load()+int64(time.Microsecond)))
}

// terms are the numbers of a claim, which tend to repeat within a batch.
type terms struct {
	keys      int
	ttl, wait time.Duration
	ticket    int64
}

func (t terms) String() string {
	return strconv.Itoa(t.keys) + " " + millis(t.ttl) + " " + millis(t.wait) + " " + strconv.FormatInt(t.ticket, 10)
}
