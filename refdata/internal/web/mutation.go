package web

import (
	"context"
	"errors"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/refdata"
)

var errNoTransaction = errors.New("Config.Store gives the work no PostgreSQL transaction, so no mutation is run; use package pgstore")

// A Mutation is one change on its way through an idempotency engine. Its effect
// commits in the same transaction as its key.
type Mutation struct {
	Service *refdata.Service
	// ValueSet is the key of the set that it changes. It is empty where the request
	// names none: for a new set, and for a tenant code that is named by its id.
	ValueSet string
	// Tenant is the tenant whose own codes it changes, or empty for the baseline.
	Tenant string

	bound *refdata.Service
}

// Run calls underKey, which gives the change to the engine. Read the request's body
// and parse any file first, so that a slow client holds nothing that others wait for.
func (m *Mutation) Run(_ context.Context, underKey func() error) error {
	err := underKey()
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
