package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// List is what an import was given, without the description of its file.
type List struct {
	Codes      []reftype.Entry
	Duplicates reftype.Duplicates
	reftype.ImportOptions
}

// ListOf returns the list of an input.
func ListOf(in reftype.ImportInput) List {
	return List{Codes: in.Codes, Duplicates: in.Duplicates, ImportOptions: in.ImportOptions}
}

// History is what a layer's earlier imports mean for the next. The zero History has
// none, and then the file wins everywhere.
type History struct {
	// Releases are the imports that the next is merged with: the last whole one, if there
	// is one, and then others from the oldest.
	Releases []uuid.UUID
	// Load reads a release's list, with the entries of the given codes alone.
	Load func(release uuid.UUID, codes map[string]bool) (List, error)
	// Outcome reads what a release did. It is nil where that is not known.
	Outcome func(release uuid.UUID) (reftype.Import, error)
	// EffectiveDates are those of the committed imports.
	EffectiveDates []reftype.Date
	// LeftAlone are codes that the import's dry run has promised not to change.
	LeftAlone map[string]bool

	effective []layer.Instant // EffectiveDates in the set's zone, in order
}

func (h History) inZone(zone *time.Location) History {
	for _, date := range h.EffectiveDates {
		h.effective = append(h.effective, layer.StartOf(date, zone))
	}
	slices.Sort(h.effective)
	return h
}

// tookEffectAt tells the starts and ends that releases have made from those of stewards.
func (h History) tookEffectAt(at layer.Instant) bool {
	_, found := slices.BinarySearch(h.effective, at)
	return found
}

func (h History) lastEffect() layer.Instant {
	if len(h.effective) == 0 {
		return layer.Earliest
	}
	return h.effective[len(h.effective)-1]
}

// A release is a committed list in the form that a merge reads.
type release struct {
	partial bool
	entries map[string][]candidate // by code, one for each period
}

// readRelease reads what a release said of some codes.
func (p *planner) readRelease(id uuid.UUID, merges map[string]*codeMerge) (release, error) {
	codes := make(map[string]bool, len(merges))
	for code := range merges {
		codes[code] = true
	}
	list, err := p.history.Load(id, codes)
	if err != nil {
		return release{}, err
	}
	r := release{partial: list.Partial, entries: make(map[string][]candidate, len(list.Codes))}
	var ignored refuse.Faults // they were checked when they were committed
	for group := range byCode(p.rules.candidates(list.Codes)) {
		r.entries[group[0].Code] = p.rules.collapse(group, list.Duplicates, &ignored)
	}
	return r, nil
}

// recall tells each merge, by code, what the earlier releases said, and whether there are any to merge with.
func (p *planner) recall(merges map[string]*codeMerge) error {
	for _, m := range merges {
		m.fileWins = true
	}
	switch {
	case len(p.history.Releases) == 0:
		return nil
	case p.Partial:
		return p.recallAll(merges)
	}
	last, err := p.readRelease(p.history.Releases[0], merges)
	if err != nil {
		return err
	}
	if last.partial {
		return p.recallAdded(merges, p.history.Releases) // there has been no whole one
	}
	lacking := map[string]*codeMerge{}
	for code, m := range merges {
		m.fileWins = p.Overwrite
		if entries := last.entries[code]; len(entries) > 0 {
			m.earlier = append(m.earlier, entries)
		} else {
			lacking[code] = m
		}
	}
	return p.recallAdded(lacking, p.history.Releases[1:])
}

// recallAll is for a partial list, which is merged with every release.
func (p *planner) recallAll(merges map[string]*codeMerge) error {
	for _, id := range p.history.Releases {
		r, err := p.readRelease(id, merges)
		if err != nil {
			return err
		}
		for code, m := range merges {
			m.fileWins = p.Overwrite
			if entries := r.entries[code]; len(entries) > 0 {
				m.earlier = append(m.earlier, entries)
			}
		}
	}
	return nil
}

// recallAdded is for the codes of a whole list that the last one lacked. One that partial
// lists have added is merged with those. One that an older whole list had is not: the
// publisher has dropped it, and now brings it back.
func (p *planner) recallAdded(merges map[string]*codeMerge, releases []uuid.UUID) error {
	maps.DeleteFunc(merges, func(_ string, m *codeMerge) bool { return len(m.wanted) == 0 })
	added := slices.Collect(maps.Values(merges))
	for _, id := range slices.Backward(releases) {
		if len(merges) == 0 {
			break
		}
		r, err := p.readRelease(id, merges)
		if err != nil {
			return err
		}
		for code, entries := range r.entries {
			m := merges[code]
			if r.partial {
				m.earlier = slices.Insert(m.earlier, 0, entries)
			} else {
				m.earlier = nil
			}
			if !r.partial || id == m.stored[0].Origin {
				delete(merges, code) // no older release matters
			}
		}
	}
	for _, m := range added {
		if len(m.earlier) > 0 {
			m.fileWins = p.Overwrite
		}
	}
	return nil
}
