package refdata

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// CreateTenantCode adds an override or an extension for the actor's tenant.
func (s *Service) CreateTenantCode(ctx context.Context, by Actor, in TenantCodeInput) (created TenantCode, err error) {
	var own, bases []row
	set, code := searchKey(in.ValueSet), searchKey(in.Code)
	read := func(b *pgx.Batch) {
		queueRows(b, tenantRows.selectRows+` WHERE tenant_id = $1 AND set_key = $2 AND code = $3`, args{by.TenantID, set, code}, &own)
		if in.BaseCodeID == uuid.Nil {
			queuePeriods(b, set, code, &bases)
		} else {
			queueBase(b, set, in.BaseCodeID, &bases)
		}
	}
	err = s.changeTenant(ctx, by, bySetKey(in.ValueSet), read, func(w *tenantWrite) error {
		next, err := in.row(w.set, bases, own)
		if err != nil {
			return err
		}
		if w.state.size++; w.state.size > s.config.MaxTenantCodes {
			return refuse(ErrTenantCodeLimit, "a tenant may have at most %d codes in one value set", s.config.MaxTenantCodes)
		}
		created, err = w.saveCode(ctx, change{after: &next}, own, entry{what: EventTenantCodeCreated})
		return err
	})
	return created, err
}

func queueBase(b *pgx.Batch, set string, id uuid.UUID, into *[]row) {
	queueRows(b, baselineRows.selectRows+` WHERE id = $2 AND set_key = $1`, args{set, nullID(id)}, into)
}

// row applies the rules for a new tenant code. bases are the baseline row that
// it names or else those with its code, and own the tenant's with its code.
func (in TenantCodeInput) row(set ValueSet, bases, own periods) (row, error) {
	rules, err := rulesOf(set)
	if err != nil {
		return row{}, err
	}
	next, base := blankRow(in.Code), bases.find(in.BaseCodeID)
	next.origin = in.BaseCodeID
	if next.isOverride() && !set.OverridePolicy.AllowsOverride() || !next.isOverride() && !set.OverridePolicy.AllowsExtension() {
		return next, refuse(ErrPolicyForbids, "the policy of value set %q, %s, allows no %s", set.Key, set.OverridePolicy, next.tenantKind())
	}
	if next.isOverride() && base == nil {
		return next, refuse(ErrNotFound, "baseCodeId: value set %q has no code with the id %s", set.Key, in.BaseCodeID)
	}
	rules.assign(&next, CodeInput{Parent: in.Parent, Labels: in.Labels, Metadata: in.Metadata, ValidFrom: in.ValidFrom, ValidTo: in.ValidTo})
	if base != nil {
		next.sortOrder = base.sortOrder
	}
	next.sortOrder = either(in.SortOrder, next.sortOrder)
	if err := rules.checked(&next, base); err != nil {
		return next, err
	}
	if err := set.acceptsCodes(); err != nil {
		return next, err
	}
	switch {
	case base != nil && base.code != in.Code:
		return next, refuse(ErrCodeMismatch, "an override must have the code of its baseline code, %q", base.code)
	case base == nil && len(bases) > 0:
		return next, refuse(ErrCodeCollides, "the baseline has a code %q; override it instead", in.Code)
	case base == nil:
		return next, own.admit(&next)
	case slices.ContainsFunc(own, func(r row) bool { return !r.isOverride() || r.origin == base.id }):
		return next, refuse(ErrDuplicateCode, "this tenant already has a code %q; update or restore that one", in.Code)
	}
	return next, nil
}

func (r *row) tenantKind() string {
	if r.isOverride() {
		return "override"
	}
	return "extension"
}

// saveCode checks a change against the tenant's rows of its code, and writes it.
func (w *tenantWrite) saveCode(ctx context.Context, c change, own []row, e entry) (TenantCode, error) {
	tenant := w.by.TenantID
	moved := c.before == nil || c.before.parent != c.after.parent
	var underBaseline bool
	if !c.after.isOverride() {
		var above, baselineParent []row
		if parent := c.after.parent; moved && parent != "" {
			err := w.send(ctx, func(b *pgx.Batch) {
				queueLineage(b, w.set.Key, parent, tenant, &above)
				queuePeriods(b, w.set.Key, parent, &baselineParent)
			})
			if err != nil {
				return TenantCode{}, err
			}
		}
		if underBaseline = len(above) == 0 && len(baselineParent) > 0; underBaseline {
			above = []row{blankRow(c.after.parent)}
		}
		if err := checkShape(c, union(own, above)); err != nil {
			return TenantCode{}, err
		}
	}
	written := w.stamp(c)
	code := written.asTenantCode(w.set, tenant)
	e.resource, e.codes, e.after = written.id, []string{written.code}, snapshot(&code)
	e.payload.Code, e.payload.Kind = written.code, written.tenantKind()
	if c.before != nil {
		e.before = snapshot(new(c.before.asTenantCode(w.set, tenant)))
	}
	return code, w.save(ctx, e, func(b *pgx.Batch) {
		tenantRows.queueRow(b, c.before, &written, w.set.Key, tenant)
		if moved && c.before != nil {
			queueDropReferences(b, w.set.Key, written.id, []string{c.before.parent})
		}
		if underBaseline {
			queueReferences(b, w.set.Key, written.id, []string{written.parent}, uuid.Nil)
		} else if c.before == nil && written.isOverride() {
			queueReferences(b, w.set.Key, written.id, []string{written.code}, written.origin)
		}
	})
}

// queueReferences notes that holder refers to baseline codes; period, if not nil, to that very row.
func queueReferences(b *pgx.Batch, set string, holder uuid.UUID, codes []string, period uuid.UUID) {
	b.Queue(`INSERT INTO acuan.code_references SELECT $1, unnest($2::text[]), $3, $4`, set, codes, nullID(holder), nullID(period))
}

func queueDropReferences(b *pgx.Batch, set string, holder uuid.UUID, codes []string) {
	b.Queue(`DELETE FROM acuan.code_references WHERE set_key = $1 AND code = ANY ($2) AND holder = $3`, set, codes, nullID(holder))
}

func byTenantCode(id uuid.UUID) tenantTarget {
	return tenantTarget{
		`(SELECT set_key FROM acuan.tenant_codes WHERE id = $2 AND tenant_id = $1)`, nullID(id),
		refuse(ErrNotFound, "this tenant has no code with the id %s", id),
	}
}

// editTenantCode applies edit to a stored tenant code. An edit that changes
// nothing records nothing.
func (s *Service) editTenantCode(ctx context.Context, by Actor, id uuid.UUID, e entry, edit func(*tenantWrite, row) (row, error)) (code TenantCode, err error) {
	var own []row
	target := byTenantCode(id)
	read := func(b *pgx.Batch) {
		queueRows(b, tenantRows.selectRows+` WHERE tenant_id = $1 AND (set_key, code) =
			(SELECT set_key, code FROM acuan.tenant_codes WHERE id = $2 AND tenant_id = $1)`, args{by.TenantID, target.value}, &own)
	}
	err = s.changeTenant(ctx, by, target, read, func(w *tenantWrite) error {
		before := periods(own).find(id)
		if before == nil {
			return target.missing
		}
		if err := s.checkVersion(before.version); err != nil {
			return err
		}
		after, err := edit(w, *before)
		if err != nil {
			return err
		}
		if err := w.set.acceptsCodes(); err != nil || sameValue(before, &after) {
			code = before.asTenantCode(w.set, by.TenantID)
			return err
		}
		code, err = w.saveCode(ctx, change{before: before, after: &after}, own, e)
		return err
	})
	return code, err
}

// UpdateTenantCode patches one of the actor's tenant's codes. A deprecated one
// is [ErrNotFound].
func (s *Service) UpdateTenantCode(ctx context.Context, by Actor, id uuid.UUID, p CodePatch) (TenantCode, error) {
	return s.editTenantCode(ctx, by, id, entry{what: EventTenantCodeUpdated}, func(w *tenantWrite, r row) (row, error) {
		if r.isDeprecated() {
			return r, refuse(ErrNotFound, "tenant code %q is deprecated; restore it first", r.code)
		}
		if !r.isOverride() {
			return patchRow(w.set, r, nil, p)
		}
		// The baseline row costs a round trip, and only these two rules read it.
		bases := []row{blankRow(r.code)}
		if w.set.ValidationSchema != "" || !p.Parent.IsAbsent() {
			if err := send(ctx, w.tx, func(b *pgx.Batch) { queueBase(b, w.set.Key, r.origin, &bases) }); err != nil {
				return r, err
			}
		}
		return patchRow(w.set, r, &bases[len(bases)-1], p)
	})
}

// DeprecateTenantCode withdraws one of the actor's tenant's codes. For an
// override, the baseline answers again.
func (s *Service) DeprecateTenantCode(ctx context.Context, by Actor, id uuid.UUID, reason string) (TenantCode, error) {
	e := entry{what: EventTenantCodeDeprecated, payload: EventPayload{Reason: reason}}
	return s.editTenantCode(ctx, by, id, e, func(w *tenantWrite, r row) (row, error) { return deprecateRow(r, reason, instantOf(w.now)) })
}

// RestoreTenantCode lifts the deprecation of one of the actor's tenant's codes.
func (s *Service) RestoreTenantCode(ctx context.Context, by Actor, id uuid.UUID) (TenantCode, error) {
	return s.editTenantCode(ctx, by, id, entry{what: EventTenantCodeRestored}, func(_ *tenantWrite, r row) (row, error) { return restoreRow(r) })
}
