package refdata

import (
	"slices"

	"github.com/google/uuid"
)

// plan is what a list changes in one version of a baseline. It shares no memory
// with the baseline's table, and does not change once made.
type plan struct {
	changes   []change
	unchanged int
	conflicts []string // codes of another provenance
	replaced  []string // stored codes that the list asks to replace
	inUse     int      // rows that were not deprecated
}

// planner compares the complete wanted list of one provenance with a baseline.
// Imports and declarations both go through it.
type planner struct {
	plan
	rules   *rules
	base    baseline
	owner   Provenance
	now     instant
	faults  *faults
	scratch []Label
}

func makePlan(base baseline, owner Provenance, entries []Entry, duplicates Duplicates, now instant, f *faults) (*plan, error) {
	rules, err := rulesOf(base.set)
	if err != nil {
		return nil, err
	}
	p := &planner{rules: rules, base: base, owner: owner, now: now, faults: f}
	wanted := rules.candidates(entries)
	for rest := wanted; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Code == rest[0].Code {
			n++
		}
		p.planCode(rest[0].Code, rules.collapse(rest[:n], duplicates, f))
		rest = rest[n:]
	}
	for stored := range base.all() {
		for len(wanted) > 0 && wanted[0].Code < stored.code {
			wanted = wanted[1:]
		}
		if len(wanted) == 0 || wanted[0].Code != stored.code {
			p.deprecate(stored)
		}
		if !stored.isDeprecated() {
			p.inUse++
		}
	}
	sortChanges(p.changes)
	(&shape{stored: base.periods, changes: p.changes}).check(f)
	return new(p.plan), nil
}

func (p *planner) planCode(code string, wanted []candidate) {
	stored := p.base.periods(code)
	for i := range stored {
		if stored[i].provenance != p.owner {
			p.conflicts = append(p.conflicts, code)
			for _, c := range wanted {
				p.apply(c, stored.nearest(p.now)) // a fault in it is still a fault
			}
			return
		}
	}
	if len(stored) > 0 && slices.ContainsFunc(wanted, func(c candidate) bool { return c.Replace }) {
		p.replaced = append(p.replaced, code)
	}
	if len(wanted) == 1 && !wanted[0].Replace && wanted[0].ValidFrom.IsAbsent() && wanted[0].ValidTo.IsAbsent() {
		p.planPeriod(wanted[0], stored.nearest(p.now)) // it says nothing of other periods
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
func pairByOverlap(wanted []candidate, stored periods) (pairs, unpaired []*row) {
	pairs = make([]*row, len(wanted))
	for i := range stored {
		unpaired = append(unpaired, &stored[i])
	}
	for _, sameStart := range []bool{true, false} {
		for i, c := range wanted {
			fits := func(r *row) bool { return r.overlaps(c.from, c.to) && (!sameStart || r.from == c.from) }
			if j := slices.IndexFunc(unpaired, fits); j >= 0 && pairs[i] == nil {
				pairs[i] = unpaired[j]
				unpaired = slices.Delete(unpaired, j, j+1)
			}
		}
	}
	return pairs, unpaired
}

func (p *planner) apply(c candidate, stored *row) row {
	p.faults.row = c.line
	next := p.rules.apply(c.Entry, stored, p.scratch, p.now, p.faults)
	p.scratch = next.labels
	return next
}

func (p *planner) planPeriod(c candidate, stored *row) {
	next := p.apply(c, stored)
	if stored != nil && differences(stored, &next) == 0 {
		p.unchanged++
		return
	}
	after := next.detached()
	after.provenance = p.owner
	if stored != nil {
		stored = stored.detached()
	}
	p.changes = append(p.changes, change{stored, after, c.line})
}

func (p *planner) deprecate(stored *row) {
	if stored.provenance == p.owner && !stored.isDeprecated() {
		c := change{before: stored.detached(), after: stored.detached()}
		c.after.deprecated = p.now
		p.changes = append(p.changes, c)
	}
}

func (p *plan) size() int {
	size := 32 * (len(p.conflicts) + len(p.replaced))
	for _, c := range p.changes {
		if size += c.after.weight(); c.before != nil {
			size += c.before.weight()
		}
	}
	return size
}

const (
	maxSummaryCodes = 2000
	maxDiffChanges  = 1000
)

// diff lists every code that the plan touches.
func (p *plan) diff(blocked []string) Diff {
	d := Diff{BlockedReplacements: blocked, Conflicts: slices.Clone(p.conflicts), Unchanged: p.unchanged}
	for _, c := range p.changes {
		switch c.kind() {
		case ChangeCreated:
			d.ToCreate = append(d.ToCreate, c.code())
		case ChangeDeprecated:
			d.ToDeprecate = append(d.ToDeprecate, c.code())
		default:
			d.ToUpdate = append(d.ToUpdate, c.code())
		}
	}
	d.Counts = DiffCounts{len(d.ToCreate), len(d.ToUpdate), len(d.ToDeprecate), len(blocked), len(p.conflicts)}
	d.MassDeprecation = d.Counts.Deprecated > 5 && d.Counts.Deprecated*50 > p.inUse
	return d
}

// detailed adds before and after for the first changes to stored codes.
func (p *plan) detailed(d Diff, setID uuid.UUID) Diff {
	d.Changes = []Change{}
	for _, c := range p.changes {
		if c.before == nil {
			continue
		}
		if d.Truncated = len(d.Changes) == maxDiffChanges; d.Truncated {
			break
		}
		d.Changes = append(d.Changes, c.public(setID, false))
	}
	return d
}

// summary cuts the lists to what is stored with an import.
func (d Diff) summary() Diff {
	for _, list := range []*[]string{&d.ToCreate, &d.ToUpdate, &d.ToDeprecate, &d.BlockedReplacements, &d.Conflicts} {
		d.Truncated = d.Truncated || len(*list) > maxSummaryCodes
		*list = slices.Clone((*list)[:min(len(*list), maxSummaryCodes)])
	}
	return d
}

// unseen lists the codes that p would overwrite or deprecate in a way that the
// reviewed plan did not show.
func (p *plan) unseen(reviewed *plan) (codes []string) {
	for _, c := range p.changes {
		if c.before == nil {
			continue
		}
		written := differences(c.before, c.after)
		shown := slices.ContainsFunc(changesOf(reviewed.changes, c.code()), func(r change) bool {
			return r.before != nil && r.before.id == c.before.id &&
				written&^differences(r.before, r.after) == 0 && written&differences(r.before, c.before) == 0
		})
		if !shown {
			codes = append(codes, c.code())
		}
	}
	return slices.Compact(codes)
}
