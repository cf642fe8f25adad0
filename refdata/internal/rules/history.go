package rules

import (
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

// A Release is the list of a committed import.
type Release struct {
	ID uuid.UUID
	List
}

// History is what a layer's earlier imports mean for the next. The zero History has
// none, and then the file wins everywhere.
type History struct {
	// Releases reads the lists that the next is merged with: the whole one, then the partial
	// ones from the oldest. Each has the entries of the given codes alone.
	Releases func(codes map[string]bool) ([]Release, error)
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

// A release is a [Release] in the form that a merge reads.
type release struct {
	id      uuid.UUID
	partial bool
	entries map[string][]candidate // by code, one for each period
}

// entriesOf reads what each release said of some codes.
func (h History) entriesOf(codes map[string]bool, rules *codeRules) ([]release, error) {
	if h.Releases == nil {
		return nil, nil
	}
	lists, err := h.Releases(codes)
	if err != nil {
		return nil, err
	}
	releases := make([]release, len(lists))
	var ignored refuse.Faults // they were checked when they were committed
	for i, list := range lists {
		releases[i] = release{id: list.ID, partial: list.Partial, entries: map[string][]candidate{}}
		for group := range byCode(rules.candidates(list.Codes)) {
			releases[i].entries[group[0].Code] = rules.collapse(group, list.Duplicates, &ignored)
		}
	}
	return releases, nil
}
