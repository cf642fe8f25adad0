package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency"
)

const lease = 300 * time.Millisecond

// shortLeases gives a store leases that are shorter than the engine reckons with, so that a
// stalled machine cannot make the engine refuse a claim as late.
type shortLeases struct{ idempotency.Store }

func (s shortLeases) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	a.Lease = lease
	return s.Store.Claim(ctx, a)
}

func recordExpires(s *suite) {
	const ttl = 2 * time.Second
	s.stores = [2]idempotency.Store{shortLeases{s.stores[0]}, shortLeases{s.stores[1]}}
	here, there := s.servers(idempotency.Config{Lease: patience, TTL: ttl}, created)
	runAndRetry := func(first, second http.Handler, body string, pause time.Duration) (recordedBy time.Time) {
		before := time.Now()
		fresh := s.wantFresh(serve(first, request("k", body)), http.StatusCreated)
		recordedBy = time.Now()
		time.Sleep(time.Until(before.Add(pause)))
		retry := serve(second, request("k", body))
		if time.Since(before) >= ttl { // on a stalled machine either answer is right
			return time.Now()
		}
		s.wantReplay(retry, fresh)
		return recordedBy
	}
	recordedBy := runAndRetry(here, there, "{}", 1500*time.Millisecond)
	time.Sleep(time.Until(recordedBy.Add(2500 * time.Millisecond)))
	runAndRetry(there, here, `{"other":true}`, 0)
}

func abandonedClaim(s *suite) {
	ctx := context.WithoutCancel(s.Context())
	attempt := idempotency.Attempt{Lease: lease, TTL: patience}
	_, _ = rand.Read(attempt.ID[:])
	claim := func(node int, want idempotency.State) idempotency.Answer {
		s.Helper()
		answer, err := s.stores[node].Claim(ctx, attempt)
		if answer.State != want || err != nil {
			s.Fatalf("got state %d and error %v, want state %d", answer.State, err, want)
		}
		return answer
	}

	stale := claim(0, idempotency.StateAcquired).Claim
	time.Sleep(2 * lease)
	if _, transactional := stale.Bind(ctx); transactional {
		defer stale.Release(ctx) //nolint:errcheck // tested elsewhere
		claim(1, idempotency.StateInFlight)
		return
	}

	attempt.Lease = patience
	successor := claim(1, idempotency.StateAcquired).Claim
	if err := stale.Renew(ctx); !errors.Is(err, idempotency.ErrClaimLost) {
		s.Errorf("renewing the stale claim gave %v, want ErrClaimLost", err)
	}
	if err := stale.Release(ctx); err != nil {
		s.Errorf("releasing the stale claim: %v", err)
	}
	claim(0, idempotency.StateInFlight)
	if err := successor.Complete(ctx, []byte("successor")); err != nil {
		s.Fatal(err)
	}
	if err := stale.Complete(ctx, []byte("stale")); !errors.Is(err, idempotency.ErrClaimLost) {
		s.Errorf("completing the stale claim gave %v, want ErrClaimLost", err)
	}
	if got := claim(0, idempotency.StateCompleted).Result; string(got) != "successor" {
		s.Errorf("the record is %q, want the successor's", got)
	}
}

func workOutlastsLease(s *suite) {
	const lease = time.Second // with room for a renewal that is late on a busy machine
	g := s.gate()
	here, there := s.servers(idempotency.Config{Lease: lease, Wait: patience}, g.created)
	running := s.hold(g, here, request("k", "{}"))
	waiting := start(there, request("k", "{}"))
	time.Sleep(2 * lease)
	g.open()
	first := s.wantFresh(<-running, http.StatusCreated)
	s.wantReplay(<-waiting, first)
	s.wantRuns(1)
}

// Churn uses that many distinct keys with a TTL of one second, and checks that the heap and
// the number of goroutines return to where they began. No other test may run beside it.
func Churn(t *testing.T, store idempotency.Store, keys int) {
	t.Helper()
	const callers, heapSlack = 32, 1 << 20
	s := &suite{T: t, stores: [2]idempotency.Store{store, store}, scope: rand.Text()}
	engine := s.engine(0, idempotency.Config{TTL: time.Second})
	use := func(prefix string, keys int) {
		var all sync.WaitGroup
		for caller := range callers {
			all.Go(func() {
				for key := caller; key < keys; key += callers {
					op := idempotency.Operation{Scope: s.scope, Key: prefix + strconv.Itoa(key)}
					_, replayed, err := idempotency.Do(t.Context(), engine, op, key, func(_ context.Context, n int) (int, error) { return n, nil })
					if replayed || err != nil {
						t.Errorf("key %d: replayed %t, %v", key, replayed, err)
						return
					}
				}
			})
		}
		all.Wait()
	}

	use("warm", 1000) // opens the connections
	heap, goroutines := footprint()
	use("key", keys)
	for giveUp := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		heapNow, goroutinesNow := footprint()
		if heapNow <= heap+heapSlack && goroutinesNow <= goroutines+callers/2 {
			break
		}
		if time.Now().After(giveUp) {
			t.Fatalf("%d bytes and %d goroutines grew to %d and %d", heap, goroutines, heapNow, goroutinesNow)
		}
	}
	runtime.KeepAlive(engine)
}

func footprint() (heap uint64, goroutines int) {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc, runtime.NumGoroutine()
}
