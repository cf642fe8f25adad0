package refdata

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/store"
)

// Apply and SyncAll write several sets in one transaction. This file has what they share.

// togetherWait bounds the wait for another node's Apply, which may load long lists.
const togetherWait = 5 * time.Minute

// allOrNothing runs fn on a Service that is bound to one transaction, or to a savepoint of the caller's.
func (s *Service) allOrNothing(ctx context.Context, fn func(context.Context, *Service) error) error {
	if s.bound != nil {
		return pgx.BeginFunc(ctx, s.bound.tx, func(tx pgx.Tx) error {
			inner := s.WithTx(tx)
			if err := fn(ctx, inner); err != nil {
				return err
			}
			maps.Copy(s.bound.written, inner.bound.written)
			return nil
		})
	}
	var bound *Service
	attempt := func(ctx context.Context) error {
		return s.source.InTransaction(ctx, maxWait, func(tx pgx.Tx) error {
			bound = s.WithTx(tx)
			return fn(ctx, bound)
		})
	}
	for began := time.Now(); ; {
		err := s.WhenFree(ctx, attempt)
		if err == nil {
			bound.Committed()
		}
		if _, held := errors.AsType[store.Held](err); !held || time.Since(began) > togetherWait {
			return store.Translate(err)
		}
	}
}

// lockAll locks sets for the rest of a bound Service's transaction, and returns them by key.
// Every node locks in the same order, so none waits for another in a circle.
func (s *Service) lockAll(ctx context.Context, by Actor, keys []string) (map[string]ValueSet, error) {
	stored := map[string]ValueSet{}
	for _, key := range slices.Sorted(slices.Values(keys)) {
		err := s.lockSet(ctx, store.SetLock{By: by, ValueSet: key}, func(w *store.SetWrite) error {
			stored[key] = w.Set
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// targetsFirst orders sets for loading: each comes after those that it links to, as far
// as cycles allow, and otherwise stays in its place. A set's revision then finds its targets.
func targetsFirst[T any](sets []T, inputOf func(T) ValueSetInput) []T {
	waiting := map[string]T{}
	for _, set := range sets {
		waiting[inputOf(set).Key] = set
	}
	var ordered []T
	var place func(key string)
	place = func(key string) {
		set, waits := waiting[key]
		if !waits {
			return
		}
		delete(waiting, key)
		for _, target := range slices.Sorted(maps.Values(inputOf(set).Links)) {
			place(target)
		}
		ordered = append(ordered, set)
	}
	for _, set := range sets {
		place(inputOf(set).Key)
	}
	return ordered
}

// blameSet says which of many sets an error is about, in each of its faults too.
func blameSet(key string, err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return fmt.Errorf("value set %q: %w", key, err)
	}
	blamed := Error{
		Code: refusal.Code, Message: fmt.Sprintf("value set %q: %s", key, refusal.Message), Cause: refusal.Cause,
		Faults: slices.Clone(refusal.Faults), FaultCount: refusal.FaultCount,
	}
	for i := range blamed.Faults {
		blamed.Faults[i].Field = key + ": " + blamed.Faults[i].Field
	}
	return &blamed
}
