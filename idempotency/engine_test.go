package idempotency_test

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/idempotency"
)

var (
	errDown = errors.New("the store is down")
	job     = idempotency.Operation{Scope: "jobs", Key: "k"}
)

// do runs work as the one job of a test.
func do(ctx context.Context, e *idempotency.Engine, work func(context.Context) error) (replayed bool, err error) {
	_, replayed, err = idempotency.Do(ctx, e, job, 0, func(ctx context.Context, n int) (int, error) { return n, work(ctx) })
	return replayed, err
}

func nothing(context.Context) error { return nil }

func untilCancelled(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func TestConfigErrorsNameTheField(t *testing.T) {
	one := idempotency.SingleCaller
	for i, c := range []struct {
		field  string
		config idempotency.Config
	}{
		{"Scope", idempotency.Config{}},
		{"Lease", idempotency.Config{Scope: one, Lease: -time.Second}},
		{"Lease", idempotency.Config{Scope: one, Lease: 999 * time.Microsecond}},
		{"TTL", idempotency.Config{Scope: one, TTL: 300}},
		{"Wait", idempotency.Config{Scope: one, Wait: -time.Second}},
		{"MaxRequestBytes", idempotency.Config{Scope: one, MaxRequestBytes: -1}},
		{"MaxResponseBytes", idempotency.Config{Scope: one, MaxResponseBytes: -1}},
	} {
		if _, err := idempotency.New(newMemory(t), c.config); err == nil || !strings.Contains(err.Error(), "Config."+c.field) {
			t.Errorf("case %d: got %v, want an error about %s", i, err, c.field)
		}
	}
	if _, err := idempotency.New(nil, idempotency.Config{Scope: one}); err == nil {
		t.Error("a nil store was accepted")
	}
}

func TestFailOpenRunsUnprotected(t *testing.T) {
	var last idempotency.Event
	h := engineOn(t, &faulty{claim: errDown}, idempotency.Config{FailOpen: true, Observe: func(e idempotency.Event) { last = e }}).Require(new(echo))
	expect(t, h, post("/", "k", ""), fresh)
	expect(t, h, post("/", "k", ""), fresh)
	if last.Outcome != idempotency.Unprotected || !errors.Is(last.Err, errDown) {
		t.Errorf("observed %+v", last)
	}
}

func TestWhenRecordingFails(t *testing.T) {
	committed := false
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		idempotency.AfterCommit(r.Context(), func(context.Context) { committed = true })
		w.Header().Set("Location", "/orders/1")
		w.WriteHeader(fresh)
	})
	store := &faulty{Store: newMemory(t), complete: errDown, transactional: true}
	h := engineOn(t, store, idempotency.Config{FailOpen: true}).Require(handler)
	if w := expect(t, h, post("/", "k", ""), 503); w.Header().Get("Location") != "" || committed {
		t.Errorf("an effect that was undone shows: headers %v, AfterCommit called %t", w.Header(), committed)
	}
	store.transactional = false
	expect(t, h, post("/", "k", ""), fresh)
	if !committed {
		t.Error("AfterCommit was not called for an effect that stands")
	}
}

func TestWorkLearnsThatItsLeaseIsLost(t *testing.T) {
	for name, c := range map[string]struct {
		renew  func() error
		within time.Duration
	}{
		"taken by another": {func() error { return idempotency.ErrClaimLost }, idempotency.DefaultLease / 3},
		"store fails":      {func() error { return errDown }, idempotency.DefaultLease},
		"store hangs":      {func() error { time.Sleep(idempotency.DefaultLease); return errDown }, idempotency.DefaultLease},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				_, err := do(t.Context(), engineOn(t, &faulty{Store: newMemory(t), renew: c.renew}, idempotency.Config{}), func(ctx context.Context) error {
					err := untilCancelled(ctx)
					if took := time.Since(began); took > c.within {
						t.Errorf("the work learned of it after %s, want %s at most", took, c.within)
					}
					// Ends between two renewals: waiting for one, on a mutex, would stop the fake clock.
					time.Sleep(idempotency.DefaultLease * 2 / 5)
					return err
				})
				if !errors.Is(err, idempotency.ErrClaimLost) {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}

func TestOneFailedRenewalIsHarmless(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		next := errDown
		store := &faulty{Store: newMemory(t), renew: func() (err error) { err, next = next, nil; return err }}
		_, err := do(t.Context(), engineOn(t, store, idempotency.Config{}), func(ctx context.Context) error {
			time.Sleep(time.Minute)
			return ctx.Err()
		})
		check(t, err)
	})
}

func TestWaiterIsWokenAtOnceOrGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waited := make(chan time.Duration, 3)
		engine := newEngine(t, idempotency.Config{Observe: func(e idempotency.Event) {
			if e.Outcome != idempotency.Executed {
				waited <- e.Waited
			}
		}})
		go do(t.Context(), engine, func(context.Context) error { time.Sleep(15 * time.Second); return nil }) //nolint:errcheck // its replay is checked
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := do(ctx, engine, nothing); !errors.Is(err, context.DeadlineExceeded) || <-waited != time.Second {
			t.Errorf("got %v, want the caller's deadline", err)
		}
		if _, err := do(t.Context(), engine, nothing); !errors.Is(err, idempotency.InFlight) || <-waited != idempotency.DefaultWait {
			t.Errorf("got %v, want a refusal after the default wait", err)
		}
		if replayed, err := do(t.Context(), engine, nothing); !replayed || <-waited != 4*time.Second {
			t.Errorf("got %v, want a replay the moment that the first call ends", err)
		}
	})
}

func TestDoFollowsItsContext(t *testing.T) {
	engine := newEngine(t, idempotency.Config{})
	timed, stop := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer stop()
	if _, err := do(timed, engine, untilCancelled); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := do(ctx, engine, func(ctx context.Context) error {
		cancel()
		<-ctx.Done()
		return nil // done all the same
	})
	check(t, err)
	if replayed, err := do(t.Context(), engine, nothing); !replayed {
		t.Errorf("got %v, want a replay", err)
	}
}

func TestDoFreesTheKeyAfterAPanic(t *testing.T) {
	engine := newEngine(t, idempotency.Config{Wait: idempotency.NoWait})
	func() {
		defer func() { _ = recover() }()
		_, err := do(t.Context(), engine, func(context.Context) error { panic("broken") })
		t.Errorf("got %v, want the panic", err)
	}()
	if replayed, err := do(t.Context(), engine, nothing); replayed || err != nil {
		t.Errorf("replayed %t, %v; want a fresh run", replayed, err)
	}
}

func TestDoDoesNotRepeatWorkWhoseResultCannotBeKept(t *testing.T) {
	engine := newEngine(t, idempotency.Config{MaxResponseBytes: 10})
	for key, result := range map[string]any{"large": strings.Repeat("x", 11), "not JSON": make(chan int)} {
		op := idempotency.Operation{Scope: "jobs", Key: key}
		work := func(context.Context, int) (any, error) { return result, nil }
		if got, _, err := idempotency.Do(t.Context(), engine, op, 0, work); got != result || err != nil {
			t.Errorf("%s: the first call gave %v, %v", key, got, err)
		}
		if _, _, err := idempotency.Do(t.Context(), engine, op, 0, work); !errors.Is(err, idempotency.NotReplayable) {
			t.Errorf("%s: the second call gave %v", key, err)
		}
	}
}

func TestDoRefusesAnIncompleteOperation(t *testing.T) {
	engine := newEngine(t, idempotency.Config{})
	for want, op := range map[idempotency.Kind]idempotency.Operation{
		idempotency.NoScope:    {Key: "k"},
		idempotency.MissingKey: {Scope: "jobs"},
		idempotency.InvalidKey: {Scope: "jobs", Key: strings.Repeat("k", 256)},
	} {
		if _, _, err := idempotency.Do[int, int](t.Context(), engine, op, 0, nil); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestFullMemoryStoreRefusesAndNeverEvicts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{MaxBytes: 10_000})
		check(t, err)
		defer store.Close()
		h := engineOn(t, store, idempotency.Config{TTL: time.Minute}).Require(new(echo))
		body := strings.Repeat("x", 4000)
		for key := range 3 {
			expect(t, h, post("/", strconv.Itoa(key), body), fresh)
		}
		expect(t, h, post("/", "more", body), 503)
		expect(t, h, post("/", "0", body), replayed)
		time.Sleep(time.Minute)
		expect(t, h, post("/", "more", body), fresh)
	})
}
