package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// These make in memory what a Service's writes would store, for a Resolver without a database.

// WithDeprecation returns a baseline in which a code is deprecated from an instant on. successor may be empty.
func WithDeprecation(b layer.Baseline, code, successor string, from layer.Instant) (layer.Baseline, error) {
	periods := b.Periods(code)
	if len(periods) == 0 {
		return b, refuse.UnknownCode(b.Set.Key, code)
	}
	d := reftype.Deprecation{Reason: "declared so"}
	if successor != "" {
		next := b.Periods(successor).Nearest(from)
		if next == nil {
			return b, refuse.UnknownCode(b.Set.Key, successor)
		}
		d.SupersededByCodeID = next.ID
	}
	changes, err := Edit{Set: b.Set, Periods: periods, Picked: periods.Nearest(from), Now: from}.Deprecate(d, b.Periods(successor))
	if err != nil {
		return b, err
	}
	var f refuse.Faults
	after := shape{stored: b.Periods, changes: changes}
	after.check(&f)
	if f.Count > 0 {
		return b, f.Err()
	}
	return b.With(b.Set, map[string]layer.Periods{code: after.periods(code)})
}

// A TenantLayer is a tenant's codes and selection in one set, as they are being declared.
type TenantLayer struct {
	Base      layer.Baseline
	own       map[string]layer.Periods
	selection reftype.Selection
}

// Add creates an override, if the baseline has the code, or else an extension.
func (t *TenantLayer) Add(in reftype.TenantCodeInput) error {
	zone, err := layer.LoadZone(t.Base.Set.TimeZone)
	if err != nil {
		return err
	}
	written := layer.InstantOf(t.Base.Set.CreatedAt)
	bases := t.Base.Periods(in.Code)
	if base := bases.Nearest(max(written, layer.StartOf(in.ValidFrom, zone))); base != nil && in.BaseCodeID == uuid.Nil {
		in.BaseCodeID = base.ID
	}
	next, err := NewTenantRow(in, t.Base.Set, bases, t.own[in.Code])
	if err != nil {
		return err
	}
	if next.Parent != "" && !t.has(next.Parent) {
		return refuse.Invalid("parent", "%q, the parent of %q, is no baseline code and none that comes before it", next.Parent, in.Code)
	}
	change := layer.Change{After: &next}
	if !next.IsOverride() && len(t.own[next.Parent]) > 0 {
		if err := CheckShape(change, Extensions(t.rows())); err != nil {
			return err
		}
	}
	if t.own == nil {
		t.own = map[string]layer.Periods{}
	}
	t.own[in.Code] = append(t.own[in.Code], change.RowAt(1, written))
	return nil
}

func (t *TenantLayer) has(code string) bool { return len(t.Base.Periods(code))+len(t.own[code]) > 0 }

func (t *TenantLayer) rows() layer.Periods {
	return slices.Concat(slices.Collect(maps.Values(t.own))...)
}

// Select limits the set to some codes.
func (t *TenantLayer) Select(codes []string) error {
	unknown := slices.DeleteFunc(slices.Clone(codes), t.has)
	t.selection = reftype.Selection{Limited: true, Codes: codes}
	return cmp.Or(CheckSelection(codes), AdmitSelection(t.Base.Set, unknown))
}

// Overlay returns the layer as its first revision.
func (t *TenantLayer) Overlay() *layer.Overlay {
	return layer.NewOverlay(layer.StampOf(1, t.Base.Set.CreatedAt), t.rows(), t.selection)
}
