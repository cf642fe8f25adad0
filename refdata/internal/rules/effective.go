package rules

import (
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// applyEffectiveDate turns the plan's changes into ones that leave all earlier dates alone.
func (p *planner) applyEffectiveDate() {
	plan := &p.result
	dating := datedPlan{from: p.asOf(), tenant: plan.Tenant}
	for _, c := range plan.Changes {
		shownBefore := len(dating.shown)
		dating.add(c)
		if len(dating.shown) == shownBefore && c.Line != 0 {
			plan.unchanged++
		}
	}
	layer.SortChanges(dating.changes)
	plan.Changes = dating.changes
	plan.Shown = dating.shown

	p.faults.Row = 0
	if len(dating.unsplit) > 0 {
		p.faults.Add("effective", "an override has one period, so it cannot change from a date; "+
			"load the list without a date, or leave these as they are: %s", refuse.NameCodes(dating.unsplit))
	}
	if len(dating.late) > 0 {
		p.faults.Add("effective", "%s is before a stored change to %s; cancel that change, or choose a later date",
			p.Effective, refuse.NameCodes(slices.Compact(dating.late)))
	} else if last := p.history.lastEffect(); last > dating.from && len(plan.Changes) > 0 && !p.Partial {
		p.faults.Add("effective", "%s is before a stored change: the release that takes effect on %s; roll that back, or choose a later date",
			p.Effective, dayOf(last, p.set))
	}
}

// A datedPlan is changes that hold from one instant on.
type datedPlan struct {
	from           layer.Instant
	tenant         bool // the changes are to a tenant's layer
	changes, shown []layer.Change
	late           []string // codes that would change in a period that starts later
	unsplit        []string // overrides that would need a second period
}

func (d *datedPlan) add(c layer.Change) {
	switch {
	case c.Before == nil:
		c.After.From = max(c.After.From, d.from)
		if c.After.From < c.After.To {
			d.write(c)
		}
	case c.Before.From > d.from:
		d.late = append(d.late, c.Code())
	case c.Kind() == reftype.ChangeDeprecated || c.After.To <= d.from:
		d.end(c)
	default:
		d.change(c)
	}
}

func (d *datedPlan) isOverride(r *layer.Row) bool { return d.tenant && r.IsOverride() }

func (d *datedPlan) write(c layer.Change) {
	d.changes = append(d.changes, c)
	d.shown = append(d.shown, c)
}

// end takes a period out of force from the date.
func (d *datedPlan) end(c layer.Change) {
	// An override's end would end the code for the tenant. Its withdrawal lets the baseline answer.
	withdraws := d.isOverride(c.Before) && c.Kind() == reftype.ChangeDeprecated
	if c.Before.To <= d.from && !withdraws || c.Before.Deprecated <= d.from {
		return
	}
	ended := layer.Change{Before: c.Before, After: c.Before.Detached(), Line: c.Line, Ends: c.Kind() == reftype.ChangeDeprecated}
	if c.Before.From < d.from && !withdraws {
		ended.After.To = d.from
	} else {
		// A window cannot be empty, so a period that starts on the date is deprecated from its start.
		ended.After.Deprecated = d.from
		ended.KeepsDeprecation = true
	}
	d.write(ended)
}

// change gives a period its new fields from the date.
func (d *datedPlan) change(c layer.Change) {
	stored := c.Before
	if c.After.From <= d.from {
		c.After.From = stored.From
	}
	withStoredEnd := *c.After
	withStoredEnd.To = stored.To
	onlyEndMoves := layer.Differences(stored, &withStoredEnd) == 0 && stored.To >= d.from
	if stored.From == d.from || onlyEndMoves {
		if layer.Differences(stored, c.After) != 0 {
			d.write(c)
		}
		return
	}
	if d.isOverride(stored) {
		d.restore(c)
		return
	}
	closed, opened := splitAt(stored, *c.After, d.from)
	closed.Line = c.Line
	opened.Line = c.Line
	opened.KeepsDeprecation = true
	if stored.To > d.from {
		d.changes = append(d.changes, closed)
	}
	d.changes = append(d.changes, opened)
	d.shown = append(d.shown, layer.Change{Before: stored, After: opened.After, Line: c.Line})
}

// restore takes back an override's withdrawal from the date or later. Any other change to it
// would show on earlier dates too.
func (d *datedPlan) restore(c layer.Change) {
	restored := *c.Before
	restored.Restore()
	if c.Before.Deprecated >= d.from && layer.Differences(&restored, c.After) == 0 {
		d.write(c)
	} else {
		d.unsplit = append(d.unsplit, c.Code())
	}
}
