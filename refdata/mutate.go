package refdata

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// written is the layer that a mutation has changed, and its new version.
type written struct {
	key     layer.Key
	version int64
}

// mutate runs fn in the caller's transaction or a new one, and tells the cache what it wrote.
func (s *Service) mutate(ctx context.Context, by Actor, fn func(pgx.Tx) (written, error)) (err error) {
	if err := rules.CheckActor(by); err != nil {
		return err
	}
	start := time.Now()
	var made written
	run := func(tx pgx.Tx) (err error) {
		made, err = fn(tx)
		return err
	}
	if s.bound == nil {
		err = store.Atomically(ctx, s.begin, run)
		s.cache.Changed(made.key, made.version) // even after an error: the commit may have gone through
	} else {
		err = run(s.bound.tx)
		if err == nil {
			s.bound.written[made.key] = max(made.version, s.bound.written[made.key])
		}
	}
	err = store.Translate(err)
	s.config.Observe(OperationWrite, time.Since(start), err)
	return err
}

func (s *Service) begin(ctx context.Context) (pgx.Tx, error) {
	return s.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
}

// lockSet runs fn with the set locked, whether or not it exists.
func (s *Service) lockSet(ctx context.Context, lock store.SetLock, fn func(*store.SetWrite) error) error {
	return s.mutate(ctx, lock.By, func(tx pgx.Tx) (written, error) {
		w, err := store.LockSet(ctx, tx, lock)
		if err != nil {
			return written{}, err
		}
		err = fn(w)
		return written{key: layer.Key{Set: lock.ValueSet}, version: w.Set.Version}, err
	})
}

// changeSet is lockSet for a set that has to exist.
func (s *Service) changeSet(ctx context.Context, lock store.SetLock, fn func(*store.SetWrite) error) error {
	if !rules.ValidKey(lock.ValueSet) {
		return refuse.UnknownSet(lock.ValueSet)
	}
	return s.lockSet(ctx, lock, func(w *store.SetWrite) error {
		if w.Set.Version == 0 {
			return refuse.UnknownSet(lock.ValueSet)
		}
		return fn(w)
	})
}

// changeTenant runs fn with the tenant's part of a set locked, and the baseline held still.
func (s *Service) changeTenant(ctx context.Context, lock store.TenantLock, fn func(*store.TenantWrite) error) error {
	if err := rules.RequireTenant(lock.By.TenantID); err != nil {
		return err
	}
	return s.mutate(ctx, lock.By, func(tx pgx.Tx) (written, error) {
		w, err := store.LockTenant(ctx, tx, lock)
		if err == nil && w.FixedSnapshot {
			err = s.source.RequireLatest(ctx, w.Set)
		}
		if err != nil {
			return written{}, err
		}
		err = fn(w)
		return written{key: layer.Key{Set: w.Set.Key, Tenant: w.By.TenantID}, version: w.State.Revision}, err
	})
}
