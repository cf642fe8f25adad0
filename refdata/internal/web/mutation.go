package web

import (
	"context"
	"errors"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/places"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/store"
)

var errNoTransaction = errors.New("Config.Store gives the work no PostgreSQL transaction, so no mutation is run; use package pgstore")

// A Mutation is one change on its way through an idempotency engine. Its effect
// commits in the same transaction as its key.
type Mutation struct {
	Service *refdata.Service
	// Tenant is the tenant whose own codes it changes, or empty for the baseline.
	Tenant string

	bound *refdata.Service
}

// Run calls underKey, which gives the change to the engine, and again if that found its
// set held. Read the request's body and parse any file first, so that a slow client holds
// nothing that others wait for.
func (m *Mutation) Run(ctx context.Context, underKey func(context.Context) error) error {
	inServer := places.Of(ctx)
	var refusal error // of the attempt before
	err := m.Service.WhenFree(ctx, func(ctx context.Context) error {
		if refusal != nil && !inServer.StepBack() {
			return refuse.Unavailable(errors.New("the server has no place for a write that has waited for its set"))
		}
		refusal = underKey(ctx)
		if _, held := errors.AsType[store.Held](refusal); held {
			inServer.StepAside()
		}
		return refusal
	})
	if err != nil && m.bound != nil {
		m.bound.Committed() // a commit that reported a failure may have gone through
	}
	return err
}

// Bind returns the Service that works in the key's transaction. The engine's work
// calls it with the context that the engine gave it.
func (m *Mutation) Bind(ctx context.Context) (*refdata.Service, error) {
	tx, ok := pgstore.Tx(ctx)
	if !ok {
		return nil, errNoTransaction
	}
	if m.Tenant != "" {
		pgstore.SetOwner(ctx, m.Tenant) // so that erasing the tenant finds the stored response
	}
	m.bound = m.Service.WithTx(tx)
	idempotency.AfterCommit(ctx, func(context.Context) { m.bound.Committed() })
	return m.bound, nil
}
