package rules

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Plan is what a list changes in one version of a layer. It shares no memory
// with the layer, and does not change once made.
type Plan struct {
	// Changes are the rows to write.
	Changes []layer.Change
	// Shown are the changes as a steward reviews them. They differ from Changes only
	// with an effective date, where one dated change writes two rows.
	Shown    []layer.Change
	Replaced []string // stored codes that the list asks to replace
	Tenant   bool     // the changes are to a tenant's layer
	InUse    int      // codes that were not deprecated

	unchanged         int
	conflicts         []string // codes that the list may not change
	kept, overwritten editList
}

// A target is the layer that a list is planned against, and the rules of its rows.
type target interface {
	layer.Layer // whose All yields rows by code
	// lay returns the unchecked row that an entry makes of stored, which is nil for a
	// new one. The row's labels use the memory of scratch.
	lay(e *reftype.Entry, stored *layer.Row, scratch []reftype.Label, f *refuse.Faults) layer.Row
	// check reports what is wrong with a row, and puts it in stored form.
	check(r *layer.Row, f *refuse.Faults)
	// isIdle reports whether a new, checked row would change no answer, and so is not made.
	isIdle(r *layer.Row) bool
	// repeatsBaseline reports whether an entry says nothing of the layer's own row of its code.
	repeatsBaseline(e *reftype.Entry) bool
	// checkShape reports what the changes together would break.
	checkShape(changes []layer.Change, f *refuse.Faults)
}

type baselineTarget struct {
	layer.Baseline
	rules *codeRules
	now   layer.Instant
}

func (t baselineTarget) lay(e *reftype.Entry, stored *layer.Row, scratch []reftype.Label, f *refuse.Faults) layer.Row {
	return t.rules.lay(e, stored, scratch, t.now, f)
}

func (t baselineTarget) check(r *layer.Row, f *refuse.Faults) { t.rules.collectFaults(r, nil, f) }

func (baselineTarget) isIdle(*layer.Row) bool { return false }

func (baselineTarget) repeatsBaseline(*reftype.Entry) bool { return false }

func (t baselineTarget) checkShape(changes []layer.Change, f *refuse.Faults) {
	after := shape{stored: t.Periods, changes: changes}
	after.check(f)
}

// A wantedList is the codes that an import or a declaration asks for.
type wantedList struct {
	List
	owner   reftype.Provenance
	history History
}

// planBaseline compares the list with a baseline.
func (list wantedList) planBaseline(base layer.Baseline, now layer.Instant, f *refuse.Faults) (*Plan, error) {
	rules, err := rulesOf(base.Set)
	if err != nil {
		return nil, err
	}
	p := planner{wantedList: list, target: baselineTarget{Baseline: base, rules: rules, now: now}, set: base.Set, rules: rules, now: now, faults: f}
	return p.plan()
}

// planner compares a wanted list with a layer. Imports and declarations both go through it.
type planner struct {
	wantedList
	target target
	set    reftype.ValueSet
	rules  *codeRules
	now    layer.Instant
	faults *refuse.Faults

	result  Plan
	scratch []reftype.Label
	// differing are the stored codes that the list would change if the file won everywhere.
	// Only for these does it matter what earlier releases said, so only these are read.
	differing []codeMerge
}

func (p *planner) plan() (*Plan, error) {
	p.history = p.history.inZone(p.rules.zone)
	wanted := p.rules.candidates(p.Codes)
	for group := range byCode(wanted) {
		p.planListed(group[0].Code, p.rules.collapse(group, p.Duplicates, p.faults))
	}
	p.planUnlisted(wanted)
	if err := p.mergeDiffering(); err != nil {
		return nil, err
	}
	plan := &p.result
	layer.SortChanges(plan.Changes)
	plan.Shown = plan.Changes
	if !p.Effective.IsZero() {
		p.applyEffectiveDate()
	}
	p.findSuccessors()
	p.target.checkShape(plan.Changes, p.faults)
	return new(*plan), nil
}

func (p *planner) planListed(code string, wanted []candidate) {
	m := codeMerge{planner: p, code: code, wanted: wanted, stored: p.target.Periods(code), fileWins: true}
	if len(wanted) == 0 {
		return // its entries are all at fault
	}
	if p.target.repeatsBaseline(wanted[0].Entry) {
		p.result.unchanged++
		return
	}
	if len(m.stored) == 0 {
		p.accept(m.merge(p.faults))
		return
	}
	if !p.mayChange(m.stored) {
		p.planConflict(m)
		return
	}
	if slices.ContainsFunc(wanted, func(c candidate) bool { return c.Replace }) {
		p.result.Replaced = append(p.result.Replaced, code)
	}
	var found refuse.Faults
	trial := m.merge(&found)
	if found.Count == 0 && len(trial.changes) == 0 {
		p.accept(trial)
		return
	}
	if found.Count == 0 {
		m.asInFile = &trial
	}
	p.differing = append(p.differing, m)
}

// planConflict leaves a code alone. A fault in its entries is still a fault.
func (p *planner) planConflict(m codeMerge) {
	trial := m.merge(p.faults)
	if len(trial.changes) == 0 && p.owner != reftype.ProvenanceModule && !p.history.LeftAlone[m.code] {
		p.accept(trial) // there is nothing to disagree about
		return
	}
	p.result.conflicts = append(p.result.conflicts, m.code)
}

// planUnlisted finds the codes in use that the list does not have. wanted is sorted by code.
func (p *planner) planUnlisted(wanted []candidate) {
	previous := ""
	for stored := range p.target.All() {
		if stored.IsDeprecated() || stored.Code == previous {
			continue
		}
		previous = stored.Code
		p.result.InUse++
		for len(wanted) > 0 && wanted[0].Code < stored.Code {
			wanted = wanted[1:]
		}
		if len(wanted) > 0 && wanted[0].Code == stored.Code {
			continue
		}
		if periods := p.target.Periods(stored.Code); p.mayDrop(periods) {
			p.differing = append(p.differing, codeMerge{planner: p, code: stored.Code, stored: periods})
		}
	}
}

// mergeDiffering settles each difference by what the earlier releases said.
func (p *planner) mergeDiffering() error {
	if len(p.differing) == 0 {
		return nil
	}
	if err := p.acceptUnedited(); err != nil || len(p.differing) == 0 {
		return err
	}
	slices.SortFunc(p.differing, func(a, b codeMerge) int { return strings.Compare(a.code, b.code) })
	merges := make(map[string]*codeMerge, len(p.differing))
	for i := range p.differing {
		merges[p.differing[i].code] = &p.differing[i]
	}
	if err := p.recall(merges); err != nil {
		return err
	}
	for _, m := range p.differing {
		p.accept(m.merge(p.faults))
	}
	return nil
}

func (p *planner) accept(m mergeResult) {
	p.result.Changes = append(p.result.Changes, m.changes...)
	p.result.unchanged += m.unchanged
	p.result.kept.add(m.kept)
	p.result.overwritten.add(m.overwritten)
}

// provenanceOf is a whole code's. A period that a steward adds to an imported code
// does not take that code out of later imports.
func provenanceOf(stored layer.Periods) reftype.Provenance {
	for i := range stored {
		if stored[i].Provenance != reftype.ProvenanceManual {
			return stored[i].Provenance
		}
	}
	return reftype.ProvenanceManual
}

// mayChange reports whether the list has a say in a stored code that it lists.
func (p *planner) mayChange(stored layer.Periods) bool {
	provenance := provenanceOf(stored)
	if provenance == reftype.ProvenanceManual {
		return p.Export || p.Overwrite || p.Partial
	}
	return provenance == p.owner && !p.history.LeftAlone[stored[0].Code]
}

// mayDrop reports whether being left out of the list says anything about a stored code.
func (p *planner) mayDrop(stored layer.Periods) bool {
	provenance := provenanceOf(stored)
	return !p.Partial && (provenance == p.owner || provenance == reftype.ProvenanceManual && p.Export)
}

// provenanceOfNew is the provenance of a period that an entry creates.
func (p *planner) provenanceOfNew(e *reftype.Entry, stored layer.Periods) reftype.Provenance {
	switch {
	case len(stored) > 0:
		return provenanceOf(stored)
	case !p.Export:
		return p.owner
	case e.Provenance != "":
		return e.Provenance
	case p.set.Size == 0:
		return p.owner // a copy of a set, which its publisher's releases may follow
	}
	return reftype.ProvenanceManual
}

// findSuccessors gives each successor that an entry names by its code the id of a period.
func (p *planner) findSuccessors() {
	changes := p.result.Changes
	after := WithChanges(p.target, changes)
	for _, c := range changes {
		if c.After.Successor != successorToFind {
			continue
		}
		for _, other := range layer.ChangesOf(changes, c.After.SuccessorCode) {
			if other.After.ID == uuid.Nil {
				other.After.ID = layer.NewID()
			}
		}
		periods := after.Periods(c.After.SuccessorCode)
		if c.After.SuccessorCode == c.After.Code {
			c.After.Successor = periods[len(periods)-1].ID
		} else if len(periods) > 0 {
			c.After.Successor = periods.Nearest(p.now).ID
		}
	}
}

// Size estimates the bytes that a plan takes in a cache.
func (p *Plan) Size() int {
	const perCode, perEdit = 32, 600
	size := perCode*(len(p.conflicts)+len(p.Replaced)) + perEdit*(len(p.kept.first)+len(p.overwritten.first))
	for _, c := range p.Changes {
		size += c.After.Weight()
		if c.Before != nil {
			size += c.Before.Weight()
		}
	}
	return size
}
