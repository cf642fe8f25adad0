package rules

import (
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Plan is what a list changes in one version of a baseline. It shares no memory
// with the baseline's table, and does not change once made.
type Plan struct {
	Changes   []layer.Change
	unchanged int
	conflicts []string // codes of another provenance
	Replaced  []string // stored codes that the list asks to replace
	InUse     int      // codes that were not deprecated
}

// planner compares the complete wanted list of one provenance with a baseline.
// Imports and declarations both go through it.
type planner struct {
	Plan
	rules   *codeRules
	base    layer.Baseline
	owner   reftype.Provenance
	now     layer.Instant
	faults  *refuse.Faults
	scratch []reftype.Label
}

// A wantedList is all the codes that one provenance should have.
type wantedList struct {
	entries    []reftype.Entry
	duplicates reftype.Duplicates
	owner      reftype.Provenance
}

func (list wantedList) plan(base layer.Baseline, now layer.Instant, f *refuse.Faults) (*Plan, error) {
	rules, err := rulesOf(base.Set)
	if err != nil {
		return nil, err
	}
	p := &planner{rules: rules, base: base, owner: list.owner, now: now, faults: f}
	wanted := rules.candidates(list.entries)
	for rest := wanted; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Code == rest[0].Code {
			n++
		}
		p.planCode(rest[0].Code, rules.collapse(rest[:n], list.duplicates, f))
		rest = rest[n:]
	}
	lastInUse := ""
	for stored := range base.All() {
		for len(wanted) > 0 && wanted[0].Code < stored.Code {
			wanted = wanted[1:]
		}
		if len(wanted) == 0 || wanted[0].Code != stored.Code {
			p.deprecate(stored)
		}
		if !stored.IsDeprecated() && stored.Code != lastInUse {
			lastInUse = stored.Code
			p.InUse++
		}
	}
	layer.SortChanges(p.Changes)
	(&shape{stored: base.Periods, changes: p.Changes}).check(f)
	return new(p.Plan), nil
}

func (p *planner) planCode(code string, wanted []candidate) {
	stored := p.base.Periods(code)
	for i := range stored {
		if stored[i].Provenance != p.owner {
			p.conflicts = append(p.conflicts, code)
			for _, c := range wanted {
				p.apply(c, stored.Nearest(max(c.from, min(c.to-1, p.now)))) // a fault in it is still a fault
			}
			return
		}
	}
	if len(stored) > 0 && slices.ContainsFunc(wanted, func(c candidate) bool { return c.Replace }) {
		p.Replaced = append(p.Replaced, code)
	}
	if len(wanted) == 1 && !wanted[0].Replace && wanted[0].ValidFrom.IsAbsent() && wanted[0].ValidTo.IsAbsent() {
		p.planPeriod(wanted[0], stored.Nearest(p.now)) // it says nothing of other periods
		return
	}
	pairs, unpaired := pairByOverlap(wanted, stored)
	for i, c := range wanted {
		p.planPeriod(c, pairs[i])
	}
	for _, r := range unpaired {
		p.deprecate(r)
	}
}

// pairByOverlap gives each wanted period the stored one that starts with it,
// else the first free one that it overlaps, else nil.
func pairByOverlap(wanted []candidate, stored layer.Periods) (pairs, unpaired []*layer.Row) {
	pairs = make([]*layer.Row, len(wanted))
	for i := range stored {
		unpaired = append(unpaired, &stored[i])
	}
	for _, sameStart := range []bool{true, false} {
		for i, c := range wanted {
			fits := func(r *layer.Row) bool { return r.Overlaps(c.from, c.to) && (!sameStart || r.From == c.from) }
			if j := slices.IndexFunc(unpaired, fits); j >= 0 && pairs[i] == nil {
				pairs[i] = unpaired[j]
				unpaired = slices.Delete(unpaired, j, j+1)
			}
		}
	}
	return pairs, unpaired
}

func (p *planner) apply(c candidate, stored *layer.Row) layer.Row {
	p.faults.Row = c.line
	next := p.rules.apply(c.Entry, stored, p.scratch, p.now, p.faults)
	p.scratch = next.Labels
	return next
}

func (p *planner) planPeriod(c candidate, stored *layer.Row) {
	next := p.apply(c, stored)
	if stored != nil && layer.Differences(stored, &next) == 0 {
		p.unchanged++
		return
	}
	after := next.Detached()
	after.Provenance = p.owner
	if stored != nil {
		stored = stored.Detached()
	}
	p.Changes = append(p.Changes, layer.Change{Before: stored, After: after, Line: c.line})
}

func (p *planner) deprecate(stored *layer.Row) {
	if stored.Provenance == p.owner && !stored.IsDeprecated() {
		c := layer.Change{Before: stored.Detached(), After: stored.Detached()}
		c.After.Deprecated = p.now
		p.Changes = append(p.Changes, c)
	}
}

func (p *Plan) Size() int {
	size := 32 * (len(p.conflicts) + len(p.Replaced))
	for _, c := range p.Changes {
		if size += c.After.Weight(); c.Before != nil {
			size += c.Before.Weight()
		}
	}
	return size
}
