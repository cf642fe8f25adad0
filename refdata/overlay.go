package refdata

import (
	"iter"
	"sync/atomic"
	"time"
)

// overlay is one revision of what a tenant has changed in a value set.
type overlay struct {
	revision int64
	codes    map[string]periods
	filter   codeFilter          // of codes
	selected map[string]struct{} // nil: every code
	schedule schedule
	stamp    atomic.Pointer[stamp]
	lastPast atomic.Pointer[overlay] // the earlier revision last asked for
}

// noOverlay is shared by all tenants that have changed nothing.
var noOverlay = &overlay{schedule: schedule{written: earliest}}

func newOverlay(revision int64, written time.Time, rows []row, selection Selection) *overlay {
	if revision == 0 {
		return noOverlay
	}
	bounds := map[instant]int{}
	for i := range rows {
		rows[i].countBounds(bounds, 1)
		if rows[i].isOverride() && rows[i].metadata != emptyObject {
			rows[i].blend = new(atomic.Pointer[blend])
		}
	}
	o := &overlay{revision: revision, codes: groupByCode(rows), schedule: newSchedule(written, bounds)}
	o.filter = filterOf(o.codes)
	if selection.Limited {
		o.selected = make(map[string]struct{}, len(selection.Codes))
		for _, code := range selection.Codes {
			o.selected[code] = struct{}{}
		}
	}
	return o
}

func (o *overlay) size() int { return 400 + weightOf(o.codes) + 64*len(o.selected) }

// blend remembers an override's metadata laid over its baseline's, so that
// reading it allocates nothing.
type blend struct{ under, result JSON }

func (r *row) metadataOver(under JSON) JSON {
	if r.blend == nil {
		return under
	}
	known := r.blend.Load()
	if known == nil || known.under != under {
		known = &blend{under, layOver(under, r.metadata)}
		r.blend.Store(known)
	}
	return known.result
}

func (o *overlay) periods(code string) periods { return o.codes[code] }

func (o *overlay) all() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for _, group := range o.codes {
			for i := range group {
				if !yield(&group[i]) {
					return
				}
			}
		}
	}
}
