package redislock_test

import (
	"log/slog"
	"testing"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/internal/redistest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
	"github.com/acuan/acuan/lock/locktest"
	"github.com/acuan/acuan/lock/redislock"
)

func newStore(t *testing.T, client rueidis.Client) lock.Store {
	t.Helper()
	store, err := redislock.New(t.Context(), client, redislock.Config{Logger: slog.New(slog.DiscardHandler)})
	rig.Must(t, err)
	return store
}

func TestStore(t *testing.T) {
	t.Parallel()
	client := redistest.New(t).Client(t)
	locktest.Run(t, func(t *testing.T) lock.Store { return newStore(t, client) })
}
