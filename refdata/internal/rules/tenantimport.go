package rules

import (
	"cmp"
	"iter"
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Layers are what an import is planned against.
type Layers struct {
	Base layer.Baseline
	Own  *layer.Overlay // nil for an import into the baseline
}

// Changed returns the layer that the import changes.
func (l Layers) Changed() layer.Layer {
	if l.Own == nil {
		return l.Base
	}
	return l.Own
}

// Version is that of the layer that the import changes.
func (l Layers) Version() int64 {
	if l.Own == nil {
		return l.Base.Set.Version
	}
	return l.Own.Stamp.Version
}

// CheckTenantImport refuses a tenant's import that is wrong as a whole.
func CheckTenantImport(set reftype.ValueSet) error {
	if !set.OverridePolicy.AllowsOverride() && !set.OverridePolicy.AllowsExtension() {
		return refuse.With(reftype.ErrPolicyForbids, "the policy of value set %q, %s, allows a tenant no codes", set.Key, set.OverridePolicy)
	}
	return nil
}

// planTenant compares the list with a tenant's layer.
func (list wantedList) planTenant(layers Layers, now layer.Instant, f *refuse.Faults) (*Plan, error) {
	rules, err := rulesOf(layers.Base.Set)
	if err != nil {
		return nil, err
	}
	// A tenant's export has only what is in force and selected, so a code that it lacks is not thereby dropped.
	list.Partial = list.Partial || list.Export
	p := planner{wantedList: list, set: layers.Base.Set, rules: rules, now: now, faults: f, result: Plan{Tenant: true}}
	target := &tenantTarget{Layers: layers, rules: rules, now: now, asOf: p.asOf(), export: list.Export}
	target.index()
	p.target = target
	plan, err := p.plan()
	if err == nil {
		plan.Replaced = nil // nobody else refers to a tenant's codes
	}
	return plan, err
}

// A tenantTarget is a tenant's layer as a list sees it: each code is either the periods
// of an extension or one override, of the baseline period that is nearest to asOf.
type tenantTarget struct {
	Layers
	rules  *codeRules
	now    layer.Instant
	asOf   layer.Instant // at which the list describes the codes
	export bool          // the list is the tenant's view, and so repeats the baseline

	codes []string // in order
	rows  map[string]layer.Periods
}

func (t *tenantTarget) index() {
	t.rows = map[string]layer.Periods{}
	for r := range t.Own.All() {
		if _, seen := t.rows[r.Code]; !seen {
			t.rows[r.Code] = t.rowsOf(r.Code)
			t.codes = append(t.codes, r.Code)
		}
	}
	slices.Sort(t.codes)
}

func (t *tenantTarget) rowsOf(code string) layer.Periods {
	own := t.Own.Periods(code)
	base := t.Base.Periods(code)
	extensions := Extensions(own)
	inUse := slices.ContainsFunc(extensions, func(r layer.Row) bool { return !r.IsDeprecated() })
	if len(base) == 0 || inUse {
		return extensions
	}
	if override := layer.OverrideToEdit(base, own, t.asOf); override != nil {
		return layer.Periods{*override}
	}
	if provenanceOf(extensions) == reftype.ProvenanceImport {
		return extensions // the list's entry was written for the tenant's meaning, not for the baseline's
	}
	return nil
}

func (t *tenantTarget) Periods(code string) layer.Periods { return t.rows[code] }

func (t *tenantTarget) All() iter.Seq[*layer.Row] {
	return func(yield func(*layer.Row) bool) {
		for _, code := range t.codes {
			for r := range t.rows[code].All() {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// under returns the baseline row that r overrides, or nil.
func (t *tenantTarget) under(r *layer.Row) *layer.Row { return t.Base.Periods(r.Code).Find(r.Origin) }

func (t *tenantTarget) lay(e *reftype.Entry, stored *layer.Row, scratch []reftype.Label, f *refuse.Faults) layer.Row {
	next := t.rules.lay(e, stored, scratch, t.now, f)
	periods := t.Base.Periods(e.Code)
	isExtension := len(periods) == 0 || len(t.rows[e.Code]) > 0 && !t.rows[e.Code][0].IsOverride()
	if isExtension {
		return next
	}
	if stored == nil {
		next.Origin = periods.Nearest(t.asOf).ID
	}
	if stored == nil || e.Replace || !e.SortOrder.IsAbsent() {
		if stored != nil {
			next.SortOrder = stored.SortOrder
		}
		setOrder(&next, t.under(&next), e.SortOrder)
	}
	return next
}

func (t *tenantTarget) check(r *layer.Row, f *refuse.Faults) {
	base := t.under(r)
	if base != nil {
		r.Heading = r.Heading && !base.Heading
		if t.export {
			dropInherited(r, t.rows[r.Code].Find(r.ID), t.Base.Periods(r.Code).Nearest(t.asOf))
		}
	}
	t.rules.collectFaults(r, base, f)
	if t.isIdle(r) {
		return
	}
	if r.SuccessorCode != "" {
		f.Add("supersededBy", "a tenant's code has no successor")
	}
	if err := policyAllows(t.Base.Set, r); err != nil && !r.IsDeprecated() {
		f.Add("code", "%q would be an %s, which the set's policy, %s, does not allow", r.Code, r.TenantKind(), t.Base.Set.OverridePolicy)
	}
	if base != nil && r.ID == uuid.Nil && r.IsDeprecated() {
		f.Add("deprecated", "%q is a baseline code, which a tenant cannot deprecate; give it an end, or leave it out of the selection", r.Code)
	}
}

// isIdle is true of a new override that sets nothing, or whose baseline code is deprecated as the list says.
func (t *tenantTarget) isIdle(r *layer.Row) bool {
	if r.ID != uuid.Nil || !r.IsOverride() {
		return false
	}
	if r.IsDeprecated() {
		return t.under(r).IsDeprecated()
	}
	return len(r.Labels) == 0 && r.InheritsOrder && r.Metadata == layer.EmptyObject && r.To == layer.Never
}

// repeatsBaseline is true where an export shows the baseline's code because the
// override is withdrawn or yet to start, and nobody has edited that row.
func (t *tenantTarget) repeatsBaseline(e *reftype.Entry) bool {
	own := t.rows[e.Code]
	if !t.export || len(own) == 0 || !own[0].IsOverride() {
		return false
	}
	if !own[0].IsDeprecated() && own[0].From <= t.asOf {
		return false
	}
	r := t.lay(e, nil, nil, new(refuse.Faults))
	dropInherited(&r, nil, t.under(&r))
	return t.isIdle(&r)
}

func (t *tenantTarget) checkShape(changes []layer.Change, f *refuse.Faults) {
	for i, c := range changes {
		repeated := i > 0 && changes[i-1].Code() == c.Code() || c.Before == nil && len(t.rows[c.Code()]) > 0
		if c.After.IsOverride() && repeated {
			f.Row = c.Line
			f.Add("code", "%q is a baseline code, and its override can have only one period", c.Code())
		}
	}
	after := shape{stored: extensionTree(t.Layers).Periods, changes: toExtensions(changes)}
	after.check(f)
}

// An extensionTree is a tenant's extensions, and the baseline codes as roots that they can hang under.
type extensionTree Layers

func (t extensionTree) Periods(code string) layer.Periods {
	extensions := Extensions(t.Own.Periods(code))
	if len(extensions) == 0 && len(t.Base.Periods(code)) > 0 {
		return layer.Periods{layer.BlankRow(code)}
	}
	return extensions
}

func (t extensionTree) All() iter.Seq[*layer.Row] {
	return func(yield func(*layer.Row) bool) {
		for r := range t.Own.All() {
			if !r.IsOverride() && !yield(r) {
				return
			}
		}
	}
}

func toExtensions(changes []layer.Change) []layer.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c layer.Change) bool { return cmp.Or(c.After, c.Before).IsOverride() })
}

// IsBaselineParent reports whether a parent is the baseline's code, and none of the tenant's own.
func (l Layers) IsBaselineParent(parent string) bool {
	return len(l.Base.Periods(parent)) > 0 && len(Extensions(l.Own.Periods(parent))) == 0
}

// CheckTenant is [Undo.Check] for a tenant's layer.
func (u Undo) CheckTenant(layers Layers) error {
	set := layers.Base.Set
	extensions := Undo{Changes: toExtensions(u.Changes), Deleted: u.Deleted, current: extensionTree(layers)}
	if err := extensions.Check(set, nil); err != nil {
		return err
	}
	after := u.after()
	for _, c := range u.Changes {
		if c.After == nil || c.After.IsDeprecated() {
			continue
		}
		base := layers.Base.Periods(c.Code()).Find(c.After.Origin)
		if misfit := admitAgain(set, after.periods(c.Code()), c.After, base); misfit != nil {
			return noLongerFits(misfit)
		}
	}
	return nil
}
