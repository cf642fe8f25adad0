package refdata

import (
	"maps"
	"slices"

	"github.com/acuan/acuan/refdata/reftype"
)

// Look-ups and links, as package reftype documents them.
type (
	Where          = reftype.Where
	Item           = reftype.Item
	Resolution     = reftype.Resolution
	CodeLink       = reftype.CodeLink
	Links          = reftype.Links
	TranslateQuery = reftype.TranslateQuery
	Translation    = reftype.Translation
)

// ErrAmbiguous says that several codes have the value that was looked up.
const ErrAmbiguous = reftype.ErrAmbiguous

// NewLinks takes the target set of each attribute.
func NewLinks(targets map[string]string) Links { return reftype.NewLinks(targets) }

// TargetsFirst orders sets for loading: each comes after those that it links to, as far
// as cycles allow, and otherwise stays in its place.
func TargetsFirst[T any](sets []T, inputOf func(T) ValueSetInput) []T {
	waiting := map[string]T{}
	for _, set := range sets {
		waiting[inputOf(set).Key] = set
	}
	var ordered []T
	var place func(key string)
	place = func(key string) {
		set, waits := waiting[key]
		if !waits {
			return
		}
		delete(waiting, key)
		for _, target := range slices.Sorted(maps.Values(inputOf(set).Links)) {
			place(target)
		}
		ordered = append(ordered, set)
	}
	for _, set := range sets {
		place(inputOf(set).Key)
	}
	return ordered
}
