package refdata

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// CreateCode adds a baseline code or, with a window apart from its others, a
// further period of one.
func (s *Service) CreateCode(ctx context.Context, by Actor, valueSet string, in CodeInput) (created Code, err error) {
	var stored []row
	read := func(b *pgx.Batch) { queuePeriods(b, valueSet, in.Code, &stored) }
	err = s.changeSet(ctx, by, valueSet, read, func(w *baselineWrite) error {
		rules, err := rulesOf(w.set)
		if err != nil {
			return err
		}
		next := blankRow(in.Code)
		next.provenance = ProvenanceManual
		rules.assign(&next, in)
		if err := rules.checked(&next, nil); err != nil {
			return err
		}
		if err := w.set.acceptsCodes(); err != nil {
			return err
		}
		if err := periods(stored).admit(&next); err != nil {
			return err
		}
		if len(stored) > 0 && stored[0].provenance == ProvenanceModule {
			return w.declared(in.Code)
		}
		w.set.Size++
		created, err = w.saveCode(ctx, change{after: &next}, stored, entry{what: EventCodeCreated})
		return err
	})
	return created, err
}

// admit refuses a new period that does not fit beside these.
func (p periods) admit(r *row) error {
	if other := p.clash(r); other != nil {
		return refuse(ErrDuplicateCode, "code %q already exists %s; a further period needs a window apart from that", r.code, other.window())
	}
	if len(p) >= maxPeriods {
		return invalid("code", "%q already has %d periods", r.code, maxPeriods)
	}
	return nil
}

func (w *baselineWrite) declared(code string) error {
	return refuse(ErrDescriptorManaged, "code %q is declared by module %q and changes only with that declaration", code, w.set.OwnerModule)
}

// saveCode checks a change against related rows, of which known are at hand, and writes it.
func (w *baselineWrite) saveCode(ctx context.Context, c change, known []row, e entry) (Code, error) {
	if parent := c.after.parent; parent != "" && (c.before == nil || c.before.parent != parent) {
		var above []row
		if err := send(ctx, w.tx, func(b *pgx.Batch) { queueLineage(b, w.set.Key, parent, "", &above) }); err != nil {
			return Code{}, err
		}
		known = union(known, above)
	}
	if err := checkShape(c, known); err != nil {
		return Code{}, err
	}
	written := w.stamp(c)
	code := written.asCode(w.set.ID)
	e.resource, e.codes, e.payload.Code, e.after = written.id, []string{written.code}, written.code, snapshot(&code)
	if c.before != nil {
		e.before = snapshot(new(c.before.asCode(w.set.ID)))
	}
	w.raise()
	return code, send(ctx, w.tx, func(b *pgx.Batch) {
		baselineRows.queueRow(b, c.before, &written, w.set.Key)
		w.queueRecord(b, e)
	})
}

// union appends the rows of more that few lacks.
func union(few, more []row) []row {
	return append(slices.DeleteFunc(more, func(r row) bool { return periods(few).index(r.id) >= 0 }), few...)
}

// pick returns the period that a reference means.
func (ref CodeRef) pick(set ValueSet, stored periods, now instant) (*row, error) {
	if len(stored) == 0 {
		return nil, unknownCode(set.Key, ref.Code)
	}
	if ref.AsOf.IsZero() || len(stored) == 1 {
		return stored.nearest(now), nil
	}
	zone, err := loadZone(set.TimeZone)
	if err != nil {
		return nil, err
	}
	at := ref.AsOf.start(zone)
	if r := stored.nearest(at); r.overlaps(at, at+1) {
		return r, nil
	}
	return nil, refuse(ErrNotFound, "code %q has no period that holds %s", ref.Code, ref.AsOf)
}

// editCode applies edit to a stored code. related, which the set's lock covers,
// may add rows that the edit needs. An edit that changes nothing records nothing.
func (s *Service) editCode(ctx context.Context, by Actor, ref CodeRef, e entry, related func(*pgx.Batch, *[]row),
	edit func(w *baselineWrite, r row, related periods) (row, error),
) (code Code, err error) {
	var stored, others []row
	read := func(b *pgx.Batch) {
		if queuePeriods(b, ref.ValueSet, ref.Code, &stored); related != nil {
			related(b, &others)
		}
	}
	err = s.changeSet(ctx, by, ref.ValueSet, read, func(w *baselineWrite) error {
		before, err := ref.pick(w.set, stored, instantOf(w.now))
		if err != nil {
			return err
		}
		if before.provenance == ProvenanceModule {
			return w.declared(ref.Code)
		}
		if err := s.checkVersion(before.version); err != nil {
			return err
		}
		known := union(stored, others)
		after, err := edit(w, *before, known)
		if err != nil {
			return err
		}
		if err := w.set.acceptsCodes(); err != nil || sameValue(before, &after) {
			code = before.asCode(w.set.ID)
			return err
		}
		code, err = w.saveCode(ctx, change{before: before, after: &after}, known, e)
		return err
	})
	return code, err
}

// UpdateCode patches a baseline code, also a deprecated one.
func (s *Service) UpdateCode(ctx context.Context, by Actor, ref CodeRef, p CodePatch) (Code, error) {
	return s.editCode(ctx, by, ref, entry{what: EventCodeUpdated}, nil, func(w *baselineWrite, r row, _ periods) (row, error) {
		return patchRow(w.set, r, nil, p)
	})
}

// patchRow returns a checked row with a patch applied. base is the row that it overrides.
func patchRow(set ValueSet, stored row, base *row, p CodePatch) (row, error) {
	rules, err := rulesOf(set)
	if err != nil {
		return stored, err
	}
	next, err := rules.patched(stored, p)
	if err != nil {
		return stored, err
	}
	err = rules.checked(&next, base)
	return next, err
}

// DeprecateCode withdraws a baseline code from now on. It is never deleted.
func (s *Service) DeprecateCode(ctx context.Context, by Actor, ref CodeRef, d Deprecation) (Code, error) {
	e := entry{what: EventCodeDeprecated, payload: EventPayload{Reason: d.Reason}}
	successors := func(b *pgx.Batch, into *[]row) {
		if d.SupersededByCodeID != uuid.Nil {
			queueSuccessors(b, ref.ValueSet, d.SupersededByCodeID, into)
		}
	}
	return s.editCode(ctx, by, ref, e, successors, func(w *baselineWrite, r row, related periods) (row, error) {
		r.successor = d.SupersededByCodeID
		if next := related.find(r.successor); next != nil {
			r.successorCode = next.code
		}
		return deprecateRow(r, d.Reason, instantOf(w.now))
	})
}

func deprecateRow(r row, reason string, now instant) (row, error) {
	if err := checkReason(reason); err != nil {
		return r, err
	}
	if r.isDeprecated() {
		return r, refuse(ErrAlreadyDeprecated, "code %q is already deprecated", r.code)
	}
	r.deprecated = now
	return r, nil
}

// RestoreCode lifts a baseline code's deprecation and clears its successor.
func (s *Service) RestoreCode(ctx context.Context, by Actor, ref CodeRef) (Code, error) {
	return s.editCode(ctx, by, ref, entry{what: EventCodeRestored}, nil, func(_ *baselineWrite, r row, _ periods) (row, error) {
		return restoreRow(r)
	})
}

func restoreRow(r row) (row, error) {
	if !r.isDeprecated() {
		return r, refuse(ErrNotDeprecated, "code %q is not deprecated", r.code)
	}
	r.restore()
	return r, nil
}
