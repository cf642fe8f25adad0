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
	key   layer.Key
	stamp layer.Stamp
}

// mutate runs fn in the caller's transaction or a new one, and tells the cache what it wrote.
// In a new one, fn runs again if it finds its set held.
func (s *Service) mutate(ctx context.Context, by Actor, fn func(pgx.Tx) (written, error)) error {
	return s.mutateLocking(ctx, by, func(_ context.Context, tx pgx.Tx) (written, error) { return fn(tx) })
}

// mutateLocking is mutate for an fn that takes a lock, and needs the context of its attempt.
func (s *Service) mutateLocking(ctx context.Context, by Actor, fn func(context.Context, pgx.Tx) (written, error)) (err error) {
	if err := rules.CheckActor(by); err != nil {
		return err
	}
	start := time.Now()
	var made written
	if s.bound == nil {
		err = s.WhenFree(ctx, func(ctx context.Context) error {
			return s.source.InTransaction(ctx, maxWait, func(tx pgx.Tx) (err error) {
				made, err = fn(ctx, tx)
				return err
			})
		})
		s.cache.Changed(made.key, made.stamp) // even after an error: the commit may have gone through
	} else {
		made, err = fn(ctx, s.bound.tx)
		if err == nil {
			s.bound.written[made.key] = made.stamp
		}
	}
	err = store.Translate(err)
	s.config.Observe(OperationWrite, time.Since(start), err)
	return err
}

// lockSet runs fn with the set locked, whether or not it exists.
func (s *Service) lockSet(ctx context.Context, lock store.SetLock, fn func(*store.SetWrite) error) error {
	return s.mutateLocking(ctx, lock.By, func(ctx context.Context, tx pgx.Tx) (written, error) {
		lock.Wait = s.lockWait(ctx, line{set: lock.ValueSet})
		w, err := store.LockSet(ctx, tx, lock)
		if err != nil {
			return written{}, err
		}
		s.guardLinks(&w.Write, "", lock.Wait)
		err = fn(w)
		return written{key: layer.Key{Set: lock.ValueSet}, stamp: layer.SetStamp(w.Set)}, err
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
	return s.mutateLocking(ctx, lock.By, func(ctx context.Context, tx pgx.Tx) (written, error) {
		lock.Wait = s.lockWait(ctx, line{set: lock.Target.ValueSet, shared: true})
		w, err := store.LockTenant(ctx, tx, lock)
		if err == nil && w.FixedSnapshot {
			err = s.source.RequireLatest(ctx, w.Set)
		}
		if err != nil {
			return written{}, err
		}
		s.guardLinks(&w.Write, w.By.TenantID, lock.Wait)
		err = fn(w)
		return written{key: layer.Key{Set: w.Set.Key, Tenant: w.By.TenantID}, stamp: w.State.Stamp()}, err
	})
}
