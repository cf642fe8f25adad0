package refdata

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
)

// DryRunImport checks a list by the rules of CreateCode, compares it with the
// set's imported codes and keeps it for [Service.CommitImport]. It changes no
// code. Faults are an [Error] that lists them by row, and nothing is kept.
func (s *Service) DryRunImport(ctx context.Context, by Actor, valueSet string, in ImportInput) (DryRun, error) {
	base, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return DryRun{}, err
	}
	w := &baselineWrite{write{by: by, set: base.set}}
	if err := send(ctx, s.db(), w.queueClock); err != nil {
		return DryRun{}, translate(err)
	}
	w.after(w.set.UpdatedAt)
	p, packed, err := in.check(base, instantOf(w.now))
	if err != nil {
		return DryRun{}, err
	}
	run := DryRun{Import: Import{
		ID: newID(), ValueSetID: base.set.ID, Status: ImportValidated, SourceProvenance: in.SourceProvenance, File: in.File,
		Checksum: packed.checksum, BaseVersion: base.set.Version, CreatedAt: w.now, UpdatedAt: w.now,
	}}
	err = s.mutate(ctx, by, func(tx pgx.Tx) (layerKey, int64, error) {
		blocked, err := s.blockedReplacements(ctx, tx, valueSet, p)
		if err != nil {
			return layerKey{}, 0, err
		}
		diff, what := p.diff(blocked), dryRunValidated
		run.Import.DiffSummary, run.Diff = diff.summary(), p.detailed(diff, base.set.ID)
		if len(blocked) > 0 {
			run.Import.Status, run.Import.RejectionReason, what = ImportRejected, replaceBlocked(blocked).Error(), dryRunRejected
		}
		return layerKey{}, 0, send(ctx, tx, func(b *pgx.Batch) {
			queueNewImport(b, valueSet, run.Import, packed.data)
			w.queueRecord(b, run.Import.entry(what, ""))
		})
	})
	if err != nil {
		return DryRun{}, err
	}
	s.derived.Set(planKey(run.Import), weighed{p, p.size()})
	return run, nil
}

func replaceBlocked(codes []string) error {
	return refuse(ErrReplaceBlocked, "these codes cannot be replaced, because a tenant refers to them: %s", nameCodes(codes))
}

// entry describes an import's step for the journal.
func (i Import) entry(what EventType, before ImportStatus) entry {
	type state struct {
		Status   ImportStatus `json:"status"`
		Checksum string       `json:"checksum"`
	}
	e := entry{what: what, resource: i.ID, codes: []string{}, after: snapshot(&state{i.Status, i.Checksum})}
	e.payload.DiffCounts = &i.DiffSummary.Counts
	if before != "" {
		e.before = snapshot(&state{before, i.Checksum})
	}
	return e
}

// check plans and packs the list, side by side since each takes a while.
func (in ImportInput) check(base baseline, now instant) (*plan, payload, error) {
	var f faults
	f.text("sourceProvenance", in.SourceProvenance, maxReason)
	if in.Duplicates != "" && in.Duplicates != DuplicatesRefuse && in.Duplicates != DuplicatesMerge {
		f.add("duplicates", "must be %s or %s", DuplicatesRefuse, DuplicatesMerge)
	}
	if n := len(in.Codes); n == 0 && (in.File == nil || len(in.File.Faults) == 0) || n > MaxImportEntries {
		f.add("codes", "must have from 1 to %d entries, not %d", MaxImportEntries, n)
	}
	if in.File != nil && !in.File.storable() {
		f.add("file", "its name, notes and mapping must be valid UTF-8 without NUL characters")
	}
	if err := cmp.Or(f.err(), base.set.acceptsCodes()); err != nil {
		return nil, payload{}, err
	}
	var (
		packing sync.WaitGroup
		packed  payload
		packErr error
	)
	packing.Go(func() { packed, packErr = packPayload(in.Codes, in.Duplicates) })
	p, err := makePlan(base, ProvenanceImport, in.Codes, in.Duplicates, now, &f)
	packing.Wait()
	if in.File != nil {
		in.File.blame(&f)
	}
	if packErr != nil && f.count == 0 {
		f.add("codes", "an entry has text that is not valid UTF-8, or metadata that is not JSON")
	}
	return p, packed, cmp.Or(err, f.err())
}

// storable also rules out an escaped NUL: PostgreSQL would keep it, and then fail
// on each look for the set's last mapping.
func (file *SourceFile) storable() bool {
	text := snapshot(file)
	return text != "" && checkTokens([]byte(text), maxSchemaDepth) == nil
}

// blame names columns in place of fields, and adds the reader's own faults.
func (file *SourceFile) blame(f *faults) {
	for i := range f.list {
		f.list[i].Field = cmp.Or(file.Columns[f.list[i].Field], f.list[i].Field)
	}
	f.count += len(file.Faults)
	f.list = append(slices.Clone(file.Faults), f.list...)
	f.list = f.list[:min(len(f.list), MaxFaults)]
}

// planKey names the plan behind an import's DiffSummary.
func planKey(i Import) derivedKey {
	return derivedKey{kind: derivedPlan, name: i.ID.String(), number: i.BaseVersion}
}

// planFor returns what an import changes in a version of its set.
func planFor(ctx context.Context, db batcher, i Import, base baseline) (*plan, error) {
	entries, duplicates, err := loadEntries(ctx, db, i.ID)
	if err != nil {
		return nil, err
	}
	var f faults
	p, err := makePlan(base, ProvenanceImport, entries, duplicates, instantOf(i.CreatedAt), &f)
	if err != nil {
		return nil, err
	}
	if f.count > 0 {
		problems := make([]string, len(f.list))
		for n, fault := range f.list {
			problems[n] = fault.Problem
		}
		return nil, stale("the list no longer fits: " + enumerate(problems, f.count, "; "))
	}
	return p, nil
}

// reviewedPlan is the plan behind an import's DiffSummary. It follows from the
// list and the version alone, so one that is still in memory serves.
func (s *Service) reviewedPlan(ctx context.Context, db batcher, i Import, current baseline) (*plan, error) {
	if p, ok := cached[*plan](s.derived, planKey(i)); ok {
		return p, nil
	}
	then, err := rewind(ctx, db, current, i.BaseVersion)
	if err != nil {
		return nil, err
	}
	p, err := planFor(ctx, db, i, then)
	if err == nil && s.bound == nil { // a caller's transaction may never commit that version
		s.derived.Set(planKey(i), weighed{p, p.size()})
	}
	return p, err
}

func stale(cause string) error {
	return refuse(ErrImportStale, "the value set has changed since the dry run, and %s; make a new dry run", cause)
}
