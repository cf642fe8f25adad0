package rules

import (
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// A codeMerge is the three-way merge of one code: what is stored, what the list wants,
// and what earlier releases said. Where the list repeats those, what is stored stays.
type codeMerge struct {
	*planner
	code   string
	stored layer.Periods
	wanted []candidate // one for each period; none if the list lacks the code
	// earlier has the entries of each earlier release that lists the code, oldest first.
	earlier [][]candidate
	// fileWins keeps no edit.
	fileWins bool
	// asInFile is the faultless result in which the file wins, if there is one.
	asInFile *mergeResult
}

type mergeResult struct {
	changes           []layer.Change
	unchanged         int
	kept, overwritten []reftype.FieldEdit
}

func (m *codeMerge) merge(f *refuse.Faults) (result mergeResult) {
	if len(m.wanted) == 0 {
		m.dropCode(&result)
		return result
	}
	said := m.pairEarlier()
	entryOf := m.pairWanted(said)
	for n, c := range m.wanted {
		f.Row = c.line
		changesBefore := len(result.changes)
		var run []int // the stored periods that the entry is about
		for i := range m.stored {
			if entryOf[i] == n {
				run = append(run, i)
			}
		}
		if len(run) == 0 {
			m.create(c, &result, f)
		}
		for place := range run {
			m.update(periodMerge{entry: c, run: run, place: place, said: said}, &result, f)
		}
		if len(result.changes) == changesBefore {
			result.unchanged++
		}
	}
	if isUndated(m.wanted) || m.Partial {
		return result // it says nothing of other periods
	}
	for i := range m.stored {
		if entryOf[i] == unpaired {
			m.drop(&m.stored[i], len(said.of(i)) > 0, &result)
		}
	}
	return result
}

// dropCode handles a code that the list lacks.
func (m *codeMerge) dropCode(result *mergeResult) {
	if m.history.tookEffectAt(m.stored[len(m.stored)-1].To) && len(m.earlier) == 0 && !m.Export {
		return // a release has ended it already
	}
	for i := range m.stored {
		m.drop(&m.stored[i], len(m.earlier) > 0, result)
	}
}

// drop deprecates a period that the list lacks, unless the last release lacked it too.
func (m *codeMerge) drop(stored *layer.Row, wasListed bool, result *mergeResult) {
	switch {
	case stored.IsDeprecated():
	case wasListed || m.fileWins:
		c := layer.Change{Before: stored.Detached(), After: stored.Detached()}
		c.After.Deprecated = m.now
		result.changes = append(result.changes, c)
	default:
		result.kept = append(result.kept, fieldEdit(stored, "deprecated", "false", "true"))
	}
}

func (m *codeMerge) create(c candidate, result *mergeResult, f *refuse.Faults) {
	sameWindow := func(e candidate) bool { return e.from == c.from && e.to == c.to }
	released := slices.ContainsFunc(m.earlier, func(entries []candidate) bool { return slices.ContainsFunc(entries, sameWindow) })
	next := m.target.lay(c.Entry, nil, m.scratch, f)
	m.scratch = next.Labels
	if released && !m.fileWins {
		// A steward has moved the period to another time.
		result.kept = append(result.kept, fieldEdit(&next, "validFrom", "", instantText(next.From)))
		return
	}
	if m.Partial && len(m.stored) == 0 && len(c.Labels) == 0 && !next.IsOverride() {
		f.Add("code", "%q is not a code of this set, and a new one needs a label", c.Code)
		return
	}
	m.target.check(&next, f)
	if m.target.isIdle(&next) {
		return
	}
	next.Provenance = m.provenanceOfNew(c.Entry, m.stored)
	result.changes = append(result.changes, changeBy(c, nil, &next))
}

func changeBy(c candidate, stored, next *layer.Row) layer.Change {
	change := layer.Change{After: next.Detached(), Line: c.line, KeepsDeprecation: !c.DeprecatedAt.IsZero() && stored == nil}
	if stored != nil {
		change.Before = stored.Detached()
	}
	return change
}

// A periodMerge is about one of the stored periods that an entry covers. An entry
// covers several where dated changes have split its time.
type periodMerge struct {
	entry candidate
	run   []int // places among the stored periods
	place int   // in run
	said  earlierEntries
}

func (m *codeMerge) update(p periodMerge, result *mergeResult, f *refuse.Faults) {
	stored := &m.stored[p.run[p.place]]
	next := m.layOver(p.entry.Entry, stored, m.scratch, f)
	m.scratch = next.Labels
	m.fitWindow(p, &next)
	var checked *layer.Row // a form of next that has no fault
	if layer.Differences(stored, &next) != 0 {
		var found refuse.Faults // one may be in a field that is not taken
		m.target.check(&next, &found)
		if found.Count == 0 {
			checked = new(next)
		}
		if said := p.said.of(p.run[p.place]); len(said) > 0 {
			released := m.asReleased(stored, said)
			if edited := layer.Differences(stored, &released) != 0; edited || checked == nil {
				next = m.mergeFields(threeWay{stored: stored, file: &next, released: &released}, result)
			}
		}
	}
	m.closeGap(p, &next)
	if layer.Differences(stored, &next) == 0 {
		return
	}
	if checked == nil || layer.Differences(checked, &next) != 0 {
		m.target.check(&next, f)
	}
	result.changes = append(result.changes, changeBy(p.entry, stored, &next))
}

// layOver lays an entry over a stored period, as the list's options have it.
func (m *codeMerge) layOver(e *reftype.Entry, stored *layer.Row, scratch []reftype.Label, f *refuse.Faults) layer.Row {
	next := m.target.lay(e, stored, scratch, f)
	if m.Export {
		next.Metadata = either(e.Metadata, next.Metadata) // it has all the keys that are to stay
		return next
	}
	endedByRelease := stored.ID == m.stored[len(m.stored)-1].ID && m.history.tookEffectAt(stored.To)
	switch {
	case m.Partial && !e.Deprecated:
		copyDeprecation(&next, stored)
	case endedByRelease && e.Deprecated:
		copyDeprecation(&next, stored)
		next.To = stored.To
	case endedByRelease && e.ValidTo.IsAbsent():
		next.To = layer.Never
	}
	return next
}

// asReleased is a stored period as the earlier releases would have it.
func (m *codeMerge) asReleased(stored *layer.Row, said []*reftype.Entry) layer.Row {
	var ignored refuse.Faults // they were checked by the rules of their day
	row := stored
	for _, e := range said {
		row = new(m.layOver(e, row, nil, &ignored))
		m.target.check(row, &ignored)
	}
	return *row
}

// fitWindow keeps the entry's dates to the outer ends of its periods, and the rest of
// the entry from a period that a dated change has left behind.
func (m *codeMerge) fitWindow(p periodMerge, next *layer.Row) {
	i := p.run[p.place]
	stored := &m.stored[i]
	if p.place > 0 {
		next.From = stored.From
	}
	if p.place == len(p.run)-1 {
		return
	}
	next.To = stored.To
	said := p.said.of(i)
	if stored.To <= m.asOf() && !m.fileWins && len(said) > 0 && slices.Equal(said, p.said.of(p.run[p.place+1])) {
		from := next.From
		*next = *stored.Detached()
		next.From = from
	}
}

// closeGap has a period run on to the entry's next, unless the gap is a steward's.
func (m *codeMerge) closeGap(p periodMerge, next *layer.Row) {
	if p.place == len(p.run)-1 {
		return
	}
	from := next.To
	to := m.stored[p.run[p.place+1]].From
	overlapsGap := func(e candidate) bool { return e.from < to && from < e.to }
	released := slices.ContainsFunc(m.earlier, func(entries []candidate) bool { return slices.ContainsFunc(entries, overlapsGap) })
	if m.fileWins || !released {
		next.To = to
	}
}

// asOf is the instant at which the list describes the codes.
func (p *planner) asOf() layer.Instant {
	if p.Effective.IsZero() {
		return p.now
	}
	return layer.StartOf(p.Effective, p.rules.zone)
}
