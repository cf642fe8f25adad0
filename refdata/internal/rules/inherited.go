package rules

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/reftype"
)

// dropInherited takes out of an override what only repeats its baseline code, and was not
// its own before. Otherwise a tenant's export that comes back would pin every field of every code.
// stored is nil for a new override.
func dropInherited(r, stored, base *layer.Row) {
	if stored == nil {
		stored = new(layer.BlankRow(r.Code))
		stored.SortOrder = base.SortOrder
		stored.InheritsOrder = true
	}
	if stored.InheritsOrder && r.SortOrder == base.SortOrder {
		r.SortOrder = stored.SortOrder
		r.InheritsOrder = true
	}
	if r.From == base.From && stored.From <= base.From {
		r.From = stored.From
	}
	if r.To == base.To && stored.To >= base.To {
		r.To = stored.To
	}
	dropInheritedLabels(r, stored, base)
	dropInheritedMetadata(r, stored, base)
}

func dropInheritedLabels(r, stored, base *layer.Row) {
	for i := range r.Labels {
		l := &r.Labels[i]
		var own reftype.Label
		if found := stored.LabelIn(l.Locale); found != nil {
			own = *found
		}
		if theirs := base.LabelIn(l.Locale); theirs != nil && own.Label == "" && l.Label == theirs.Label {
			l.Label = ""
		}
		if own.Description == "" && l.Description == base.DescriptionFor(l.Locale) {
			l.Description = ""
		}
	}
	r.Labels = slices.DeleteFunc(r.Labels, func(l reftype.Label) bool { return l.Label == "" && l.Description == "" })
}

func dropInheritedMetadata(r, stored, base *layer.Row) {
	checked, err := canonicalObject(r.Metadata, limits.MetadataDepth)
	if err != nil || checked == layer.EmptyObject {
		return // the rules will report it, or there is nothing to drop
	}
	own := layer.Members(stored.Metadata)
	theirs := layer.Members(base.Metadata)
	members := layer.Members(checked)
	maps.DeleteFunc(members, func(key string, value jsontext.Value) bool { return own[key] == nil && bytes.Equal(value, theirs[key]) })
	r.Metadata = layer.ObjectOf(members)
}
