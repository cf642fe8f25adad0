package refdata_test

import (
	"fmt"
	"slices"

	"github.com/acuan/acuan/refdata"
)

// A simulatedImport is a committed import, with the baseline that it found and left.
type simulatedImport struct {
	refdata.Import
	found, left modelLayer
	labels      map[string]string // what it said, by code
	undercut    bool              // an import before it has been rolled back
}

// lastRelease returns the labels that the next import is merged with, or nil.
func (s *simulation) lastRelease() map[string]string {
	for _, i := range slices.Backward(s.imports) {
		if !i.undercut {
			return i.labels
		}
	}
	return nil
}

func (s *simulation) importList() {
	next := simulatedImport{found: s.baseline.clone(), labels: map[string]string{}}
	last := s.lastRelease()
	options := refdata.ImportOptions{Overwrite: s.oneIn(4)}
	var entries []refdata.Entry
	for i, code := range modelCodes {
		if i == 0 || s.oneIn(2) {
			next.labels[code] = s.newRow(code).en
			entries = append(entries, entry(code, next.labels[code]))
		}
	}
	next.Import = s.release(options, entries...)
	for _, code := range modelCodes {
		label, listed := next.labels[code]
		lastLabel, wasListed := last[code]
		fileWins := options.Overwrite || last == nil
		switch periods := s.baseline[code]; {
		case periods == nil && listed:
			s.baseline[code] = []modelRow{{id: s.get(code).ID, en: label, imported: true}}
		case periods == nil, !periods[0].imported && (!listed || !options.Overwrite):
		case listed:
			first := currentPeriod(periods)
			for i := first; i < len(periods) && (i == first || periods[i-1].to+1 == periods[i].from); i++ {
				if fileWins || label != lastLabel {
					periods[i].en = label
				}
				if fileWins || !wasListed {
					periods[i].deprecated = 0
				}
			}
		case fileWins || wasListed:
			setDeprecation(periods, 0, s.steps)
		}
	}
	next.left = s.baseline.clone()
	s.imports = append(s.imports, next)
}

func (s *simulation) rollBack() {
	at := s.random.IntN(len(s.imports))
	i := s.imports[at]
	next := s.baseline.clone()
	var deleted []string
	changedSince := false
	for code, periods := range i.left {
		for n, left := range periods {
			if slices.Contains(i.found[code], left) {
				continue
			}
			switch place := slices.Index(next[code], left); {
			case place < 0:
				changedSince = true
			case i.found[code] == nil:
				delete(next, code)
				deleted = append(deleted, code)
			default:
				next[code][place] = i.found[code][n]
			}
		}
	}
	_, err := s.rollback(i.Import)
	if changedSince {
		s.expect(err, true, refdata.ErrChangedSinceImport)
		return
	}
	inUse := slices.ContainsFunc(deleted, func(code string) bool { return s.refersTo(code, next) })
	if !s.expect(err, inUse, refdata.ErrReferenced) {
		return
	}
	s.baseline = next
	s.imports = slices.Delete(s.imports, at, at+1)
	for later := at; later < len(s.imports) && i.DiffSummary.Changed(); later++ {
		s.imports[later].undercut = true
	}
}

func (s *simulation) scheduleChange(code string) {
	year := pick(s, []int{2007, 2500, 2500})
	periods := s.baseline[code]
	label := fmt.Sprint("from step ", s.steps)
	opened, err := s.schedule(code, refdata.DatedChange{From: yearDate(year), CodePatch: relabel(label)})
	at := slices.IndexFunc(periods, func(p modelRow) bool { return p.holds(year) })
	if at >= 0 && periods[at].deprecated != 0 {
		s.expect(err, true, refdata.ErrAlreadyDeprecated)
		return
	}
	misplaced := at < 0 || periods[at].from == year || at+1 < len(periods) && periods[at+1].from == periods[at].to+1
	if !s.expect(err, misplaced, refdata.ErrInvalid) {
		return
	}
	copied := periods[at]
	copied.id = opened.ID
	copied.from = year
	copied.en = label
	copied.fr = ""
	periods[at].to = year - 1
	s.baseline[code] = slices.Insert(periods, at+1, copied)
}

func (s *simulation) cancelChange(code string) {
	periods := s.baseline[code]
	last := len(periods) - 1
	_, err := s.cancel(code, "2500")
	if last < 1 || periods[last].from != 2500 || periods[last-1].to != 2499 {
		s.expect(err, true, refdata.ErrNotFound)
		return
	}
	overridden := false
	for _, tenant := range s.tenants {
		overridden = overridden || slices.ContainsFunc(tenant.codes[code], func(r modelRow) bool { return r.overrides == periods[last].id })
	}
	if s.expect(err, overridden, refdata.ErrReferenced) {
		periods[last-1].to = periods[last].to
		s.baseline[code] = periods[:last]
	}
}
