package redisstore_test

import (
	"strings"
	"testing"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func TestTwoProgramsDoNotShareKeysUnawares(t *testing.T) {
	client := redistest.New(t).Client(t)
	start := func(config redisstore.Config) node {
		return newNode(t, newStore(t, client, config), idempotency.Config{})
	}

	redisstore.ActAs(t, "example.com/billing")
	start(redisstore.Config{}).want("ran", "k")
	start(redisstore.Config{}).want("replayed", "k")

	redisstore.ActAs(t, "example.com/mailer")
	_, err := redisstore.New(t.Context(), client, redisstore.Config{})
	if err == nil || !strings.Contains(err.Error(), "example.com/billing") || !strings.Contains(err.Error(), "Config.Prefix") {
		t.Errorf("the second program got %v, want a refusal that names the first and the setting", err)
	}
	start(redisstore.Config{Prefix: "mailer:"}).want("ran", "k")
	start(redisstore.Config{Prefix: redisstore.DefaultPrefix}).want("replayed", "k")
}

func TestTwoProgramsDoNotShareCopies(t *testing.T) {
	client := redistest.New(t).Client(t)
	for _, name := range []string{"example.com/billing", "example.com/mailer"} {
		redisstore.ActAs(t, name)
		cache, _ := newCache(t, client, redisstore.CacheConfig{})
		newNode(t, cache, idempotency.Config{}).want("ran", "k")
	}
}
