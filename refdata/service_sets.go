package refdata

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
)

// GetValueSet returns a value set, also a deprecated one.
func (s *Service) GetValueSet(ctx context.Context, key string) (ValueSet, error) {
	return s.readSet(ctx, key, nil)
}

// readSet reads a set, and in the same round trip what also adds.
func (s *Service) readSet(ctx context.Context, key string, also func(*pgx.Batch)) (set ValueSet, err error) {
	if !validKey(key) {
		return set, unknownSet(key)
	}
	err = send(ctx, s.db(), func(b *pgx.Batch) {
		if queueSet(b, key, &set); also != nil {
			also(b)
		}
	})
	if err == nil && set.Version == 0 {
		err = unknownSet(key)
	}
	return set, translate(err)
}

// ValueSetQuery filters value sets. A page has 200 by default.
type ValueSetQuery struct {
	Paging
	Status Status
	Scope  Scope
}

// ListValueSets returns value sets, newest first.
func (s *Service) ListValueSets(ctx context.Context, q ValueSetQuery) (Page[ValueSet], error) {
	var f faults
	if q.Status != "" && q.Status != StatusActive && q.Status != StatusDeprecated {
		f.add("status", "must be %s or %s", StatusActive, StatusDeprecated)
	}
	if q.Scope != "" && q.Scope != ScopeModule && q.Scope != ScopePlatform {
		f.add("scope", "must be %s or %s", ScopeModule, ScopePlatform)
	}
	if err := f.err(); err != nil {
		return Page[ValueSet]{}, err
	}
	p, err := q.open("sets", 200)
	if err != nil {
		return Page[ValueSet]{}, err
	}
	var sets []ValueSet
	created, key := p.olderThan()
	err = send(ctx, s.db(), func(b *pgx.Batch) {
		queueList(b, selectSets+` WHERE (created_at, key) < ($1, $2) AND $3 IN ('', scope)
			AND ($4 = '' OR (deprecated_at IS NULL) = ($4 = 'active')) ORDER BY created_at DESC, key DESC LIMIT $5`,
			args{created, key, string(q.Scope), string(q.Status), p.limit + 1}, &sets, scanSet)
	})
	return pageOf(p, sets, func(s ValueSet) position { return position{Rank: s.CreatedAt.UnixMicro(), Code: s.Key} }), translate(err)
}

// olderThan is where a list that runs newest first resumes.
func (p pager) olderThan() (created time.Time, name string) {
	if p.after != nil {
		name = p.after.Code
	}
	return time.UnixMicro(min(p.rank(math.MaxInt64), int64(latest)*1000)), name
}

// CreateValueSet makes a value set that stewards look after.
func (s *Service) CreateValueSet(ctx context.Context, by Actor, in ValueSetInput) (ValueSet, error) {
	var f faults
	set := in.valueSet(&f)
	if err := f.err(); err != nil {
		return ValueSet{}, err
	}
	err := s.lockSet(ctx, by, set.Key, nil, func(w *baselineWrite) (err error) {
		if w.set.Version != 0 {
			return refuse(ErrDuplicateKey, "there is already a value set %q", set.Key)
		}
		w.set = set
		w.set.ID, w.set.CreatedAt = newID(), w.now
		set, err = w.saveSet(ctx, entry{what: EventValueSetCreated, payload: EventPayload{OverridePolicy: set.OverridePolicy}})
		return err
	})
	return set, err
}

func (w *baselineWrite) saveSet(ctx context.Context, e entry) (ValueSet, error) {
	w.raise()
	e.resource, e.codes, e.after = w.set.ID, []string{}, snapshot(&w.set)
	return w.set, send(ctx, w.tx, func(b *pgx.Batch) { w.queueRecord(b, e) })
}

// editSet applies edit to a stored set. An edit that changes nothing records nothing.
func (s *Service) editSet(ctx context.Context, by Actor, key string, e entry, edit func(set *ValueSet, now time.Time) error) (set ValueSet, err error) {
	err = s.changeSet(ctx, by, key, nil, func(w *baselineWrite) (err error) {
		if set = w.set; set.ManagedByDescriptor {
			return refuse(ErrDescriptorManaged, "value set %q is declared by module %q and changes only with that declaration", key, set.OwnerModule)
		}
		if err := s.checkVersion(set.Version); err != nil {
			return err
		}
		if err := edit(&w.set, w.now); err != nil || w.set == set {
			return err
		}
		e.before = snapshot(&set)
		set, err = w.saveSet(ctx, e)
		return err
	})
	return set, err
}

// UpdateValueSet changes a value set's name or description. A deprecated set is
// [ErrNotFound].
func (s *Service) UpdateValueSet(ctx context.Context, by Actor, key string, p ValueSetPatch) (ValueSet, error) {
	return s.editSet(ctx, by, key, entry{what: EventValueSetUpdated}, func(set *ValueSet, _ time.Time) error {
		if set.Status == StatusDeprecated {
			return refuse(ErrNotFound, "value set %q is deprecated; restore it first", key)
		}
		if err := merge(set, p); err != nil {
			return err
		}
		var f faults
		set.checkWording(&f)
		return f.err()
	})
}

// DeprecateValueSet stops a set's codes from resolving and from being changed.
func (s *Service) DeprecateValueSet(ctx context.Context, by Actor, key, reason string) (ValueSet, error) {
	e := entry{what: EventValueSetDeprecated, payload: EventPayload{Reason: reason}}
	return s.editSet(ctx, by, key, e, func(set *ValueSet, now time.Time) error {
		if err := checkReason(reason); err != nil {
			return err
		}
		if set.Status == StatusDeprecated {
			return refuse(ErrAlreadyDeprecated, "value set %q is already deprecated", key)
		}
		set.DeprecatedAt = instantOf(now).time()
		return nil
	})
}

// RestoreValueSet lifts a set's deprecation.
func (s *Service) RestoreValueSet(ctx context.Context, by Actor, key string) (ValueSet, error) {
	return s.editSet(ctx, by, key, entry{what: EventValueSetRestored}, func(set *ValueSet, _ time.Time) error {
		if set.Status != StatusDeprecated {
			return refuse(ErrNotDeprecated, "value set %q is not deprecated", key)
		}
		set.DeprecatedAt = time.Time{}
		return nil
	})
}
