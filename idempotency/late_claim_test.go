package idempotency_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/idempotency"
)

// slowReplies is a store whose answer to a claim is delayed on its way back.
type slowReplies struct {
	idempotency.Store
	delay time.Duration
}

func (s slowReplies) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	defer time.Sleep(s.delay)
	return s.Store.Claim(ctx, a)
}

func TestWorkDoesNotStartUnderAClaimThatRanOutOnItsWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, handler := newMemory(t), &echo{}
		config := idempotency.Config{Lease: time.Second, FailOpen: true}
		slow := engineOn(t, slowReplies{store, 2 * time.Second}, config)
		expect(t, slow.Require(handler), post("/", "k", "a"), http.StatusServiceUnavailable)
		expect(t, engineOn(t, store, config).Require(handler), post("/", "k", "a"), fresh)
		if runs := handler.runs.Load(); runs != 1 {
			t.Errorf("the handler ran %d times, want once", runs)
		}
	})
}

func TestATransactionMayTakeLongerThanALeaseToClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := slowReplies{&faulty{Store: newMemory(t), transactional: true}, 2 * time.Second}
		expect(t, engineOn(t, store, idempotency.Config{Lease: time.Second}).Require(&echo{}), post("/", "k", "a"), fresh)
	})
}

func TestASlowClaimIsRenewedBeforeItsLeaseEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lost := &faulty{Store: newMemory(t), renew: func() error { return idempotency.ErrClaimLost }}
		engine := engineOn(t, slowReplies{lost, 800 * time.Millisecond}, idempotency.Config{Lease: time.Second})
		asked := time.Now()
		_, _, err := idempotency.Do(t.Context(), engine, idempotency.Operation{Scope: "job", Key: "k"}, 0,
			func(ctx context.Context, _ int) (int, error) {
				<-ctx.Done()
				return 0, context.Cause(ctx)
			})
		if took := time.Since(asked); !errors.Is(err, idempotency.ErrClaimLost) || took > time.Second {
			t.Errorf("the work ended with %v after %s, want ErrClaimLost within the lease", err, took)
		}
	})
}
