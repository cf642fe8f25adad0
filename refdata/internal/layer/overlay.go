package layer

import (
	"iter"
	"sync/atomic"
	"time"

	"github.com/acuan/acuan/refdata/reftype"
)

// Overlay is one revision of what a tenant has changed in a value set.
type Overlay struct {
	Revision     int64
	codes        map[string]Periods
	filter       codeFilter          // of codes
	Selected     map[string]struct{} // nil: every code
	Schedule     Schedule
	revisionText atomic.Pointer[revisionText]
	LastPast     atomic.Pointer[Overlay] // the earlier revision last asked for
}

// NoOverlay is shared by all tenants that have changed nothing.
var NoOverlay = &Overlay{Schedule: Schedule{Written: Earliest}}

func NewOverlay(revision int64, written time.Time, rows []Row, selection reftype.Selection) *Overlay {
	if revision == 0 {
		return NoOverlay
	}
	bounds := map[Instant]int{}
	for i := range rows {
		rows[i].countBounds(bounds, 1)
		if rows[i].IsOverride() && rows[i].Metadata != EmptyObject {
			rows[i].merged = new(atomic.Pointer[mergedMetadata])
		}
	}
	o := &Overlay{Revision: revision, codes: GroupByCode(rows), Schedule: newSchedule(written, bounds)}
	o.filter = filterOf(o.codes)
	if selection.Limited {
		o.Selected = make(map[string]struct{}, len(selection.Codes))
		for _, code := range selection.Codes {
			o.Selected[code] = struct{}{}
		}
	}
	return o
}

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
		known = &mergedMetadata{under, LayOver(under, r.Metadata)}
		r.merged.Store(known)
	}
	return known.result
}

func (o *Overlay) Periods(code string) Periods { return o.codes[code] }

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
