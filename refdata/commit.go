package refdata

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// An importStep is a commit or a rollback under way: a write, and its import.
type importStep struct {
	importWrite
	of        *store.Import
	committed store.CommittedImports
}

// changeImport runs step if the import has the status that it starts from.
func (s *Service) changeImport(ctx context.Context, by Actor, ref ImportRef, from ImportStatus, step func(importStep) error) (Import, error) {
	var reads store.Reads
	i := reads.Import(s.importKey(ref.ValueSet), ref.ID)
	committed := reads.CommittedImports(s.importKey(ref.ValueSet))
	err := s.lockImports(ctx, by, ref.ValueSet, &reads, func(w importWrite) error {
		if err := requireImport(i, w.Set, ref); err != nil {
			return err
		}
		if i.Status != from {
			return refuse.With(ErrInvalidStatus, "import %s is %s, not %s", i.ID, i.Status, from)
		}
		if err := rules.AcceptsCodes(w.Set); err != nil {
			return err
		}
		return step(importStep{importWrite: w, of: i, committed: *committed})
	})
	return i.Import, err
}

// CommitImport applies a validated import, all of it or none. It is refused with
// [ErrImportStale] if it would now overwrite or deprecate something that its dry
// run did not show. A refused import stays validated.
func (s *Service) CommitImport(ctx context.Context, by Actor, ref ImportRef, in CommitInput) (Import, error) {
	if refuse.Blank(in.Checksum) {
		return Import{}, refuse.Invalid("checksum", "must be the checksum of the dry run")
	}
	return s.changeImport(ctx, by, ref, ImportValidated, func(step importStep) error {
		i := step.of
		if in.Checksum != i.Checksum {
			return refuse.With(ErrChecksumMismatch, "checksum: is not that of import %s", i.ID)
		}
		if err := s.checkVersion(reviewVersion(step.layers)); err != nil {
			return err
		}
		p, err := s.planAsReviewed(ctx, step)
		if err != nil {
			return err
		}
		if err := s.checkRoom(step.layers, p); err != nil {
			return err
		}
		blocked, err := s.blockedReplacements(ctx, step.Tx, step.Set.Key, p)
		if err != nil {
			return err
		}
		if len(blocked) > 0 {
			return replaceBlocked(blocked)
		}
		diff := p.Diff(nil)
		if diff.MassDeprecation && !in.AllowMassDeprecation {
			return refuse.With(ErrMassDeprecation, "the import deprecates %d of %d codes, as a cut-off file would; "+
				"if that is meant, commit with allowMassDeprecation", diff.Counts.Deprecated, p.InUse)
		}
		if err := declareLinks(ctx, &step, p.Changes); err != nil {
			return err
		}
		i.DiffSummary = rules.Summarize(diff)
		i.BaseVersion = step.layers.Version()
		return step.SaveCommit(ctx, i, p.Changes)
	})
}
