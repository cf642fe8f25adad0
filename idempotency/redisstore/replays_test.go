package redisstore_test

import (
	"testing"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func TestKeysAreClaimedAsUsualInAStormOfReplays(t *testing.T) {
	t.Parallel()
	client := redistest.New(t).Client(t)
	config := idempotency.Config{Wait: idempotency.NoWait}
	here := newNode(t, newStore(t, client, redisstore.Config{}), config)
	there := newNode(t, newStore(t, client, redisstore.Config{}), config)
	storm := func() {
		for range 40 {
			here.want("replayed", "old")
		}
	}
	here.want("ran", "old")
	storm()
	there.want("ran", "held", func() { here.want("in_flight", "held") })
	here.want("ran", "new", storm, func() { there.want("in_flight", "new") })
	there.want("replayed", "new")
}
