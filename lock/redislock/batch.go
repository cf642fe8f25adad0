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
	args := append(make([]string, 0, 2+4*len(steps)), s.channel, "")
	ordered := make([]*step, 0, len(steps))
	for _, st := range steps {
		if st.release {
			ordered = append(ordered, st)
			args = append(args, strconv.Itoa(len(st.claim.Keys)), st.claim.Token)
		}
	}
	args[1] = strconv.Itoa(len(ordered))
	var terms claimTerms
	for _, st := range steps {
		if c := &st.claim; !st.release {
			ordered = append(ordered, st)
			terms.update(c)
			args = append(args, strconv.Itoa(len(c.Keys)), c.Token+c.Owner, terms.ttlText, terms.placeText)
		}
	}
	for _, st := range ordered {
		keys = appendLockKeys(keys, stem, st.claim.Keys)
	}

	sent := time.Now()
	replies, err := s.runForEach(context.Background(), stepsScript, keys, args, len(ordered))
	s.noteRoundTrip(time.Since(sent))
	for i, reply := range replies {
		ordered[i].reply = reply
	}
	return err
}

// noteRoundTrip keeps the quickest of recent round trips, which shows the
// distance rather than the load. An update lost to a race does no harm.
func (s *Store) noteRoundTrip(took time.Duration) {
	s.roundTrip.Store(min(int64(took), s.roundTrip.Load()+int64(time.Microsecond)))
}

// claimTerms spares formatting the same numbers for claim after claim.
type claimTerms struct {
	ttl, wait          time.Duration
	ticket             int64
	ttlText, placeText string
}

func (t *claimTerms) update(c *lock.Claim) {
	if c.TTL != t.ttl || c.Wait != t.wait || c.Ticket != t.ticket {
		*t = claimTerms{c.TTL, c.Wait, c.Ticket, millis(c.TTL), millis(c.Wait) + " " + strconv.FormatInt(c.Ticket, 10)}
	}
}
