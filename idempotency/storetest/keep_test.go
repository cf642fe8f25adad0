package storetest_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

// hookedStore calls a function as soon as each of its claims has ended.
type hookedStore struct {
	idempotency.Store
	ended func()
}

type hookedClaim struct {
	idempotency.Claim
	ended func()
}

func (s hookedStore) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	answer, err := s.Store.Claim(ctx, a)
	if answer.Claim != nil {
		answer.Claim = hookedClaim{Claim: answer.Claim, ended: s.ended}
	}
	return answer, err
}

func (c hookedClaim) Complete(ctx context.Context, result []byte) error {
	defer c.ended()
	return c.Claim.Complete(ctx, result)
}

func (c hookedClaim) Release(ctx context.Context) error {
	defer c.ended()
	return c.Claim.Release(ctx)
}

var errPanicked = errors.New("the work panicked")

// doOnce runs work under a key, and turns a panic into errPanicked.
func doOnce(t *testing.T, store idempotency.Store, key string, work func(context.Context) error) (err error) {
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	defer func() {
		if recover() != nil {
			err = errPanicked
		}
	}()
	op := idempotency.Operation{Scope: "test", Key: key}
	_, _, err = idempotency.Do(t.Context(), engine, op, 0, func(ctx context.Context, _ int) (int, error) { return 0, work(ctx) })
	return err
}

func onEachDriver(t *testing.T, test func(t *testing.T, here, there idempotency.Store)) {
	t.Parallel()
	pool := pgtest.New(t, pgstore.Migrate)
	_, err := pool.Exec(t.Context(), "CREATE TABLE charges (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	check(t, err)
	url := pgtest.URLVia(pool, pgtest.Addr(pool))
	for _, driver := range drivers {
		t.Run(driver, func(t *testing.T) { test(t, connectBy(t, driver, url, 1), connectBy(t, driver, url, 1)) })
	}
}

func TestKeptKeyIsNeverFree(t *testing.T) {
	errDeclined := errors.New("declined")
	failAfter := func(statement string) func(context.Context) error {
		return func(ctx context.Context) error {
			_ = execInTx(ctx, statement)
			return errDeclined
		}
	}
	cases := map[string]struct {
		rest                 func(context.Context) error
		wantFirst, wantRetry error
	}{
		"panics":                 {func(context.Context) error { panic("broken") }, errPanicked, idempotency.NoResponse},
		"fails in good order":    {failAfter("SELECT 1"), errDeclined, errDeclined},
		"has a statement fail":   {failAfter("SELECT 1/0"), errDeclined, errDeclined},
		"loses its connection":   {failAfter("SELECT pg_terminate_backend(pg_backend_pid())"), errDeclined, errDeclined},
		"breaks a deferred rule": {func(ctx context.Context) error { return execInTx(ctx, "INSERT INTO charges VALUES (1), (1)") }, idempotency.Unavailable, idempotency.NoResponse},
	}
	onEachDriver(t, func(t *testing.T, here, there idempotency.Store) {
		for name, c := range cases {
			retry := func() error {
				return doOnce(t, there, t.Name()+name, func(context.Context) error {
					t.Errorf("work that %s after Keep ran again", name)
					return nil
				})
			}
			err := doOnce(t, hookedStore{Store: here, ended: func() { _ = retry() }}, t.Name()+name, func(ctx context.Context) error {
				if !idempotency.Keep(ctx) {
					t.Error("Keep reported false")
				}
				return c.rest(ctx)
			})
			if !errors.Is(err, c.wantFirst) {
				t.Errorf("work that %s gave %v, want %v", name, err, c.wantFirst)
			}
			err = retry()
			if err == nil || (!errors.Is(err, c.wantRetry) && err.Error() != c.wantRetry.Error()) {
				t.Errorf("the retry of work that %s gave %v, want %v", name, err, c.wantRetry)
			}
		}
	})
}

// PostgreSQL drops a transaction's locks when one of its statements fails.
func TestKeepStopsWorkWhoseKeyADuplicateHasKept(t *testing.T) {
	onEachDriver(t, func(t *testing.T, here, there idempotency.Store) {
		keep := func(ctx context.Context) error {
			idempotency.Keep(ctx)
			return nil
		}
		err := doOnce(t, here, t.Name(), func(ctx context.Context) error {
			_ = execInTx(ctx, "SELECT 1/0")
			check(t, doOnce(t, there, t.Name(), keep))
			if idempotency.Keep(ctx) {
				t.Error("Keep reported true for both")
			}
			return context.Cause(ctx)
		})
		if !errors.Is(err, idempotency.ErrClaimLost) {
			t.Errorf("the work's context ended with %v, want ErrClaimLost", err)
		}
		check(t, doOnce(t, here, t.Name(), func(context.Context) error { return errors.New("the duplicate's success is not replayed") }))
	})
}

func TestKeptKeyStaysSpentAfterWorkLongerThanTheTTL(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pgstore.Migrate)
	store := newPostgres(t, pool)
	_ = doOnce(t, store, "long", func(ctx context.Context) error {
		idempotency.Keep(ctx)
		_, err := pool.Exec(ctx, "UPDATE acuan.idempotency_records SET expires_at = now()")
		check(t, err)
		panic("broken")
	})
	err := doOnce(t, store, "long", func(context.Context) error { return errors.New("the work ran again") })
	if !errors.Is(err, idempotency.NoResponse) {
		t.Errorf("the retry gave %v, want NoResponse", err)
	}
}
