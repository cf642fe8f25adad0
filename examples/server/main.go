// Command server is Acuan with its sample value sets and the mini-inventory example:
//
//	go run ./examples/server
//
// It needs no set-up, and has all the commands and settings of the acuan program.
package main

import (
	"context"
	"net/http"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/examples/server/inventory"
	"github.com/acuan/acuan/server/cli"
)

func main() {
	cli.Main(cli.App{
		Contributions: []contribution.Module{samples.Module()},
		Migrate:       inventory.Migrate,
		CheckSchema:   inventory.CheckSchema,
		Mount:         mount,
	})
}

func mount(_ context.Context, mux *http.ServeMux, env cli.Env) error {
	handler, err := inventory.New(inventory.Config{
		Pool: env.Pool, Codes: env.Service, Logger: env.Logger,
		Authenticator: env.Authenticator, LocalDemo: env.Embedded,
		Keys: env.Idempotency.Store, KeyTTL: env.Idempotency.TTL, ObserveKeys: env.Idempotency.Observe,
		Locker: env.Locks.Locker, LockTTL: env.Locks.TTL, LockWait: env.Locks.Wait, MaxLockTTL: env.Locks.MaxResourceTTL,
	})
	if err == nil {
		mux.Handle(inventory.Prefix, handler)
	}
	return err
}
