package rules

import (
	"slices"

	"github.com/acuan/acuan/refdata/reftype"
)

// acceptUnedited settles the differing codes that are just as the last release had them.
// They have no edit to keep or overwrite, so that release's list need not be read and
// merged, which is most of the work where a list changes every code (benchmark row G1).
func (p *planner) acceptUnedited() error {
	if p.history.Outcome == nil || len(p.history.Releases) == 0 || p.Partial {
		return nil
	}
	last, err := p.history.Outcome(p.history.Releases[0])
	if err != nil {
		return err
	}
	spared, known := sparedBy(last)
	if !known {
		return nil
	}
	version := last.BaseVersion // that the release left
	if last.DiffSummary.Changed() {
		version++
	}
	p.differing = slices.DeleteFunc(p.differing, func(m codeMerge) bool {
		if !m.updatesPlainPeriod() || m.stored[0].Version > version || spared[m.code] {
			return false
		}
		p.accept(*m.asInFile)
		return true
	})
	return nil
}

// sparedBy returns the codes that a release left different from its list, if its summary names them all.
func sparedBy(release reftype.Import) (codes map[string]bool, known bool) {
	diff := release.DiffSummary
	if release.Partial || !release.Effective.IsZero() || len(diff.Kept) < diff.KeptCount || len(diff.Conflicts) < diff.Counts.Conflicts {
		return nil, false
	}
	codes = map[string]bool{}
	for _, edit := range diff.Kept {
		codes[edit.Code] = true
	}
	for _, code := range diff.Conflicts {
		codes[code] = true
	}
	return codes, true
}

// updatesPlainPeriod reports whether the file only changes an imported code's one period,
// which no release has dropped, started or ended.
func (m *codeMerge) updatesPlainPeriod() bool {
	if m.asInFile == nil || len(m.stored) != 1 || len(m.wanted) != 1 || len(m.asInFile.changes) != 1 || m.asInFile.changes[0].Before == nil {
		return false
	}
	stored := &m.stored[0]
	dated := m.history.tookEffectAt(stored.From) || m.history.tookEffectAt(stored.To)
	return stored.Provenance == reftype.ProvenanceImport && !stored.IsDeprecated() && !dated
}
