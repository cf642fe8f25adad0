package pgstore_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

func TestRetryAfterALostCommit(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]relay.Direction{"the commit is lost": relay.ToServer, "its reply is lost": relay.ToClient} {
		t.Run(name, func(t *testing.T) {
			pool := newPool(t)
			link := relay.New(t, pgtest.Addr(pool))
			// In this mode the commit is the first thing sent after the work: nothing has to be prepared.
			far := pgtest.Connect(t, pgtest.URLVia(pool, link.Addr())+"&default_query_exec_mode=exec")
			_, err := newNode(t, far, pgstore.Config{CommitTimeout: 300 * time.Millisecond}).charge("k", func(context.Context, pgx.Tx) error {
				link.Swallow(lost)
				return nil
			})
			if !errors.Is(err, idempotency.Unavailable) {
				t.Errorf("got %v, want a refusal", err)
			}
			link.Heal()

			replayed, err := newNode(t, pool, pgstore.Config{}).charge("k", nil)
			if err != nil || (replayed && lost == relay.ToServer) {
				t.Errorf("the retry gave replayed %t, %v", replayed, err)
			}
			wantCharges(t, pool, 1)
		})
	}
}

func TestUnreachableDatabaseIsARefusal(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	link := relay.New(t, pgtest.Addr(pool))
	n := newNode(t, pgtest.Connect(t, pgtest.URLVia(pool, link.Addr())), pgstore.Config{Timeout: 100 * time.Millisecond})
	link.Stall(relay.Both)
	defer link.Heal()
	if _, err := n.charge("k", nil); !errors.Is(err, idempotency.Unavailable) {
		t.Errorf("got %v, want a refusal", err)
	}
	wantCharges(t, pool, 0)
}

func TestCleanupGivesUpOnASilentDatabase(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	link := relay.New(t, pgtest.Addr(pool))
	store := newStore(t, pgtest.Connect(t, pgtest.URLVia(pool, link.Addr())), pgstore.Config{Timeout: 100 * time.Millisecond})
	link.Stall(relay.Both)
	defer link.Heal()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	if _, err := store.Cleanup(ctx); err == nil || ctx.Err() != nil {
		t.Errorf("got %v, want the store's own timeout", err)
	}
}
