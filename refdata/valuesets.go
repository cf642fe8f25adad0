package refdata

import (
	"context"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// GetValueSet returns a value set, also a deprecated one.
func (s *Service) GetValueSet(ctx context.Context, key string) (ValueSet, error) {
	return s.readSet(ctx, key, nil)
}

// ValueSetQuery filters value sets. A page has 200 by default.
type ValueSetQuery struct {
	Paging
	Status Status
	Scope  Scope
	Search string // part of the key or the name, in any case
}

// ListValueSets returns value sets, newest first.
func (s *Service) ListValueSets(ctx context.Context, q ValueSetQuery) (Page[ValueSet], error) {
	filter, err := q.filter()
	if err != nil {
		return Page[ValueSet]{}, err
	}
	p, err := paging.Open(q.Paging, "sets", 200)
	if err != nil {
		return Page[ValueSet]{}, err
	}
	return store.ListSets(ctx, s.db(), filter, p)
}

// CountValueSets returns how many sets [Service.ListValueSets] lists on all its pages.
func (s *Service) CountValueSets(ctx context.Context, q ValueSetQuery) (int, error) {
	filter, err := q.filter()
	if err != nil {
		return 0, err
	}
	return store.CountSets(ctx, s.db(), filter)
}

func (q ValueSetQuery) filter() (store.SetFilter, error) {
	var f refuse.Faults
	if q.Status != "" && q.Status != StatusActive && q.Status != StatusDeprecated {
		f.Add("status", "must be %s or %s", StatusActive, StatusDeprecated)
	}
	if q.Scope != "" && q.Scope != ScopeModule && q.Scope != ScopePlatform {
		f.Add("scope", "must be %s or %s", ScopeModule, ScopePlatform)
	}
	f.Text("search", q.Search, limits.Label)
	return store.SetFilter{Scope: q.Scope, Status: q.Status, Search: q.Search}, f.Err()
}

// CreateValueSet makes a value set that stewards look after.
func (s *Service) CreateValueSet(ctx context.Context, by Actor, in ValueSetInput) (ValueSet, error) {
	var f refuse.Faults
	set := rules.NewValueSet(in, &f)
	if err := f.Err(); err != nil {
		return ValueSet{}, err
	}
	entry := store.JournalEntry{Type: EventValueSetCreated, Payload: EventPayload{OverridePolicy: set.OverridePolicy}}
	err := s.lockSet(ctx, store.SetLock{By: by, ValueSet: set.Key}, func(w *store.SetWrite) (err error) {
		if w.Set.Version != 0 {
			return refuse.With(ErrDuplicateKey, "there is already a value set %q", set.Key)
		}
		w.Set = set
		w.Set.ID = layer.NewID()
		w.Set.CreatedAt = w.Now
		set, err = w.SaveSet(ctx, entry)
		return err
	})
	return set, err
}

// A setEdit is a change to a stored set's own fields.
type setEdit struct {
	key   string
	entry store.JournalEntry
	apply func(w *store.SetWrite) error // changes w.Set
}

// editSet records nothing for an edit that changes nothing.
func (s *Service) editSet(ctx context.Context, by Actor, edit setEdit) (set ValueSet, err error) {
	err = s.changeSet(ctx, store.SetLock{By: by, ValueSet: edit.key}, func(w *store.SetWrite) (err error) {
		set = w.Set
		if set.ManagedByDescriptor {
			return refuse.With(ErrDescriptorManaged,
				"value set %q is declared by module %q and changes only with that declaration", set.Key, set.OwnerModule)
		}
		if err := s.checkVersion(set.Version); err != nil {
			return err
		}
		if err := edit.apply(w); err != nil || w.Set == set {
			return err
		}
		edit.entry.Before = store.Snapshot(&set)
		set, err = w.SaveSet(ctx, edit.entry)
		return err
	})
	return set, err
}

// UpdateValueSet changes a value set's own fields. A policy or a schema that stored
// codes do not fit is [ErrInvalid], and names them. A deprecated set is [ErrNotFound].
func (s *Service) UpdateValueSet(ctx context.Context, by Actor, key string, p ValueSetPatch) (ValueSet, error) {
	apply := func(w *store.SetWrite) error {
		if w.Set.Status == StatusDeprecated {
			return refuse.With(ErrNotFound, "value set %q is deprecated; restore it first", key)
		}
		next, err := rules.PatchValueSet(w.Set, p)
		if err != nil {
			return err
		}
		if err := s.checkDefinition(ctx, w.Tx, rules.Redefinition{Was: w.Set, Next: next}, nil); err != nil {
			return err
		}
		w.Set = next
		return nil
	}
	return s.editSet(ctx, by, setEdit{key: key, entry: store.JournalEntry{Type: EventValueSetUpdated}, apply: apply})
}

// DeprecateValueSet stops a set's codes from resolving and from being changed.
func (s *Service) DeprecateValueSet(ctx context.Context, by Actor, key, reason string) (ValueSet, error) {
	apply := func(w *store.SetWrite) error {
		if err := rules.CheckReason(reason); err != nil {
			return err
		}
		if w.Set.Status == StatusDeprecated {
			return refuse.With(ErrAlreadyDeprecated, "value set %q is already deprecated", key)
		}
		w.Set.DeprecatedAt = w.Instant().Time()
		return nil
	}
	entry := store.JournalEntry{Type: EventValueSetDeprecated, Payload: EventPayload{Reason: reason}}
	return s.editSet(ctx, by, setEdit{key: key, entry: entry, apply: apply})
}

// RestoreValueSet lifts a set's deprecation.
func (s *Service) RestoreValueSet(ctx context.Context, by Actor, key string) (ValueSet, error) {
	apply := func(w *store.SetWrite) error {
		if w.Set.Status != StatusDeprecated {
			return refuse.With(ErrNotDeprecated, "value set %q is not deprecated", key)
		}
		w.Set.DeprecatedAt = time.Time{}
		return nil
	}
	return s.editSet(ctx, by, setEdit{key: key, entry: store.JournalEntry{Type: EventValueSetRestored}, apply: apply})
}
