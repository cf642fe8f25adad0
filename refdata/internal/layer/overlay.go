package layer

import (
	"iter"
	"sync/atomic"

	"github.com/acuan/acuan/refdata/reftype"
)

// Overlay is one revision of what a tenant has changed in a value set.
type Overlay struct {
	Stamp        Stamp // its Version is the tenant's revision
	codes        map[string]Periods
	filter       codeFilter          // of codes
	values       thinIndex           // of codes
	Selected     map[string]struct{} // nil: every code
	timeline     timeline
	revisionText atomic.Pointer[revisionText]
}

// NoOverlay is shared by all tenants that have changed nothing.
var NoOverlay = &Overlay{}

// NewOverlay takes ownership of rows.
func NewOverlay(stamp Stamp, rows []Row, selection reftype.Selection) *Overlay {
	if stamp.Version == 0 {
		return NoOverlay
	}
	for i := range rows {
		if rows[i].IsOverride() && rows[i].Metadata != EmptyObject {
			rows[i].merged = new(atomic.Pointer[mergedMetadata])
		}
	}
	o := &Overlay{Stamp: stamp, codes: GroupByCode(rows)}
	changes := changeCounts{}
	for _, group := range o.codes {
		changes.add(group, 1)
	}
	o.timeline = changes.timeline()
	o.filter = filterOf(o.codes)
	if selection.Limited {
		o.Selected = make(map[string]struct{}, len(selection.Codes))
		for _, code := range selection.Codes {
			o.Selected[code] = struct{}{}
		}
	}
	return o
}

// Size estimates the bytes in memory.
func (o *Overlay) Size() int { return 400 + weightOf(o.codes) + 64*len(o.Selected) }

// mergedMetadata remembers an override's metadata laid over its baseline's, so that
// reading it allocates nothing.
type mergedMetadata struct{ under, result reftype.JSON }

func (r *Row) metadataOver(under reftype.JSON) reftype.JSON {
	if r.merged == nil {
		return under
	}
	known := r.merged.Load()
	if known == nil || known.under != under {
		known = &mergedMetadata{under: under, result: LayOver(under, r.Metadata)}
		r.merged.Store(known)
	}
	return known.result
}

// Periods returns the tenant's rows of a code.
func (o *Overlay) Periods(code string) Periods { return o.codes[code] }

// All yields every row, in no order.
func (o *Overlay) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for _, group := range o.codes {
			for i := range group {
				if !yield(&group[i]) {
					return
				}
			}
		}
	}
}
