// Command server is Acuan with its sample value sets and the mini-inventory example:
//
//	go run ./examples/server
//
// It needs no set-up, and has all the commands and settings of the acuan program.
package main

import (
	"context"
	"net/http"
	"time"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/examples/server/inventory"
	"github.com/acuan/acuan/server/cli"
)

func main() {
	cli.Main(cli.App{
		Name:          "acuan",
		Contributions: []contribution.Module{samples.Module()},
		Migrate:       inventory.Migrate,
		CheckSchema:   inventory.CheckSchema,
		Mount:         mount,
	})
}

func mount(_ context.Context, mux *http.ServeMux, env cli.Env) error {
	config := inventory.Config{
		Pool: env.Pool, Codes: env.Service, Logger: env.Logger,
		Authenticator: env.Authenticator, LocalDemo: env.Embedded,
		KeyTTL: env.Idempotency.TTL, ObserveKeys: env.Idempotency.Observe,
		Locker: env.Locks.Locker, LockTTL: env.Locks.TTL, LockWait: lockWait(env.Locks), MaxLockTTL: env.Locks.MaxResourceTTL,
	}
	if env.Idempotency.Enabled {
		config.Keys = env.Idempotency.Store
	}
	handler, err := inventory.New(config)
	if err == nil {
		mux.Handle(inventory.Prefix, handler)
	}
	return err
}

// lockWait adds up the doubling delays. A waiter is woken when its turn comes, so only their sum counts.
func lockWait(locks cli.Locks) time.Duration {
	if locks.Strategy == cli.LockReject {
		return 0
	}
	return locks.RetryDelay * (1<<locks.Retries - 1)
}
