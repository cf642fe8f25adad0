package refdata

import (
	"context"
	"errors"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// WantedSet is a value set and its list, as they are kept outside the database.
// Package listfile makes them from a folder.
type WantedSet struct {
	ValueSetInput
	// Read returns the list for the set as it is to be. It is nil for a set without one.
	Read func(ValueSet) (ImportInput, error)
	// Fingerprint, unless it is empty, changes whenever what Read returns would. Read is
	// not called while it is that of the set's last release.
	Fingerprint string
}

// ApplyOptions say how far [Service.Apply] goes.
type ApplyOptions struct {
	// Check reports what would change, and changes nothing.
	Check bool
	// AllowMassDeprecation is as in [CommitInput].
	AllowMassDeprecation bool
}

// Apply creates or updates the sets and imports their lists, all in one transaction.
// It records nothing where nothing differs, so any number of nodes may call it as they
// start. The reports are in the order of the sets.
func (s *Service) Apply(ctx context.Context, by Actor, sets []WantedSet, options ApplyOptions) ([]SyncReport, error) {
	reports := make([]SyncReport, len(sets))
	var due []*dueSet
	seen := map[string]bool{}
	for n, wanted := range sets {
		if seen[wanted.Key] {
			return nil, blameSet(wanted.Key, refuse.Invalid("key", "is given twice"))
		}
		seen[wanted.Key] = true
		reports[n].ValueSet = wanted.Key
		set, err := s.prepare(ctx, wanted)
		if err != nil {
			return nil, blameSet(wanted.Key, err)
		}
		if set != nil {
			set.report = &reports[n]
			due = append(due, set)
		}
	}
	if len(due) == 0 {
		return reports, nil
	}
	err := s.allOrNothing(ctx, func(ctx context.Context, bound *Service) error {
		if err := bound.applyDue(ctx, by, due, options); err != nil || !options.Check {
			return err
		}
		return errOnlyChecked
	})
	if err != nil && !errors.Is(err, errOnlyChecked) {
		return nil, err
	}
	return reports, nil
}

// errOnlyChecked rolls a check's transaction back.
var errOnlyChecked = errors.New("it was only a check")

// A dueSet may differ from what is stored.
type dueSet struct {
	WantedSet
	list   *ImportInput // nil if there is none, or it is that of the last release
	report *SyncReport
	was    ValueSet // before its own fields were changed
}

// prepare returns nil for a set that is as wanted. It reads the list of any other,
// so that no transaction is open meanwhile.
func (s *Service) prepare(ctx context.Context, wanted WantedSet) (*dueSet, error) {
	var f refuse.Faults
	set := rules.NewValueSet(wanted.ValueSetInput, &f)
	if err := f.Err(); err != nil {
		return nil, err
	}
	var reads store.Reads
	committed := reads.CommittedImports(layer.Key{Set: set.Key})
	stored, err := s.readSet(ctx, set.Key, &reads)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if wanted.Read != nil && !committed.EndWith(wanted.Fingerprint) {
		list, err := wanted.Read(set)
		return &dueSet{WantedSet: wanted, list: &list}, err
	}
	if stored.Version == 0 || len(rules.DefinitionDiffers(stored, wanted.ValueSetInput)) > 0 {
		return &dueSet{WantedSet: wanted}, nil
	}
	return nil, nil
}

func (s *Service) applyDue(ctx context.Context, by Actor, due []*dueSet, options ApplyOptions) error {
	keys := make([]string, len(due))
	for i, set := range due {
		keys[i] = set.Key
	}
	stored, err := s.lockAll(ctx, by, keys)
	if err != nil {
		return err
	}
	return s.postponingLinks(ctx, func() error {
		for _, set := range targetsFirst(due, func(set *dueSet) ValueSetInput { return set.ValueSetInput }) {
			set.was = stored[set.Key]
			*set.report = SyncReport{ValueSet: set.Key}
			if err := s.applySet(ctx, by, set, options); err != nil {
				return blameSet(set.Key, err)
			}
		}
		return nil
	})
}

// applySet holds a set's stored codes to its new schema only at the end, since its
// list may be what makes them fit.
func (s *Service) applySet(ctx context.Context, by Actor, set *dueSet, options ApplyOptions) error {
	if err := s.applyDefinition(ctx, by, set); err != nil {
		return err
	}
	if err := s.applyList(ctx, by, set, options); err != nil {
		return err
	}
	return s.checkApplied(ctx, set)
}

func (s *Service) applyDefinition(ctx context.Context, by Actor, set *dueSet) error {
	if set.was.Version == 0 {
		set.report.SetCreated = true
		_, err := s.CreateValueSet(ctx, by, set.ValueSetInput)
		return err
	}
	if len(rules.DefinitionDiffers(set.was, set.ValueSetInput)) == 0 && !set.was.ManagedByDescriptor {
		return nil
	}
	set.report.SetUpdated = true
	redefine := func(w *store.SetWrite) (err error) {
		w.Set, err = rules.Redefine(w.Set, set.ValueSetInput)
		return err
	}
	_, err := s.editSet(ctx, by, setEdit{key: set.Key, entry: store.JournalEntry{Type: EventValueSetUpdated}, apply: redefine})
	return err
}

func (s *Service) applyList(ctx context.Context, by Actor, set *dueSet, options ApplyOptions) error {
	if set.list == nil {
		return nil
	}
	checked, err := s.checkList(ctx, set.Key, *set.list)
	if err != nil {
		return err
	}
	set.report.Diff = rules.Summarize(checked.plan.Diff(nil))
	// A new release is recorded even if it changes no code, since the next is merged with it.
	last := checked.committed.Last(set.list.ImportOptions)
	if !set.report.Diff.Changed() && last != nil && last.Checksum == checked.Import.Checksum {
		return nil
	}
	checked.Import.Fingerprint = set.Fingerprint
	run, err := s.saveDryRun(ctx, by, checked)
	if err != nil {
		return err
	}
	confirmed := CommitInput{Checksum: run.Import.Checksum, AllowMassDeprecation: options.AllowMassDeprecation}
	_, err = s.CommitImport(ctx, by, ImportRef{ValueSet: set.Key, ID: run.Import.ID}, confirmed)
	return err
}

func (s *Service) checkApplied(ctx context.Context, set *dueSet) error {
	if !set.report.SetUpdated {
		return nil
	}
	next, err := s.GetValueSet(ctx, set.Key)
	if err != nil {
		return err
	}
	was := set.was // its old fields, over the codes as they are now
	was.Version = next.Version
	was.UpdatedAt = next.UpdatedAt
	return s.checkDefinition(ctx, s.db(), rules.Redefinition{Was: was, Next: next}, nil)
}
