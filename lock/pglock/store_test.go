package pglock_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
	"github.com/acuan/acuan/lock/locktest"
	"github.com/acuan/acuan/lock/pglock"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func newStore(t *testing.T, pool *pgxpool.Pool, config pglock.Config) *pglock.Store {
	t.Helper()
	store, err := pglock.New(pool, config)
	rig.Must(t, err)
	t.Cleanup(store.Close)
	return store
}

func TestStore(t *testing.T) {
	t.Parallel()
	store := newStore(t, pgtest.New(t, pglock.Migrate), pglock.Config{})
	locktest.Run(t, func(*testing.T) lock.Store { return store })
}
