package refdata_test

import (
	"slices"

	"github.com/acuan/acuan/refdata"
)

// A simulatedImport is a committed import, with the baseline that it found and left.
type simulatedImport struct {
	refdata.Import
	found, left modelLayer
}

func (s *simulation) importList() {
	found := s.baseline.clone()
	var entries []refdata.Entry
	var created []string
	for i, code := range modelCodes {
		listed := i == 0 || s.oneIn(2)
		label := s.newRow(code).en
		if listed && (s.baseline[code] == nil || s.baseline[code][0].imported) {
			entries = append(entries, entry(code, label))
		}
		switch periods := s.baseline[code]; {
		case periods == nil && listed:
			s.baseline[code] = []modelRow{{en: label, imported: true}}
			created = append(created, code)
		case periods == nil || !periods[0].imported:
		case listed:
			periods[0].en = label
			periods[0].deprecated = 0
		default:
			setDeprecation(periods, 0, s.steps)
		}
	}
	if len(entries) == 0 {
		s.baseline = found
		return
	}
	committed := s.release(overwrite, entries...)
	for _, code := range created {
		s.baseline[code][0].id = s.get(code).ID
	}
	s.imports = append(s.imports, simulatedImport{Import: committed, found: found, left: s.baseline.clone()})
}

func (s *simulation) rollBack() {
	at := s.random.IntN(len(s.imports))
	i := s.imports[at]
	next := s.baseline.clone()
	var deleted []string
	changedSince := false
	for code, left := range i.left {
		if slices.Equal(i.found[code], left) {
			continue
		}
		changedSince = changedSince || !slices.Equal(s.baseline[code], left)
		next[code] = slices.Clone(i.found[code])
		if next[code] == nil {
			delete(next, code)
			deleted = append(deleted, code)
		}
	}
	_, err := s.rollback(i.Import)
	if changedSince {
		s.expect(err, true, refdata.ErrChangedSinceImport)
		return
	}
	inUse := slices.ContainsFunc(deleted, func(code string) bool { return s.refersTo(code, next) })
	if s.expect(err, inUse, refdata.ErrReferenced) {
		s.baseline = next
		s.imports = slices.Delete(s.imports, at, at+1)
	}
}
