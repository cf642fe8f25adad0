package rules

import (
	"iter"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// WithChanges is a layer as some changes, sorted by code, would leave it.
func WithChanges(stored layer.Layer, changes []layer.Change) layer.Layer {
	return changedLayer{stored: stored, changes: changes}
}

type changedLayer struct {
	stored  layer.Layer
	changes []layer.Change
}

func (l changedLayer) Periods(code string) layer.Periods {
	return applyChanges(l.stored.Periods(code), layer.ChangesOf(l.changes, code))
}

func (l changedLayer) All() iter.Seq[*layer.Row] {
	return func(yield func(*layer.Row) bool) {
		for r := range l.stored.All() {
			replaces := func(c layer.Change) bool { return c.Before != nil && c.Before.ID == r.ID }
			if !slices.ContainsFunc(layer.ChangesOf(l.changes, r.Code), replaces) && !yield(r) {
				return
			}
		}
		rowsAfter(l.changes)(yield)
	}
}

// applyChanges returns a code's periods as the changes to that code leave them.
func applyChanges(stored layer.Periods, changes []layer.Change) layer.Periods {
	if len(changes) == 0 {
		return stored
	}
	result := append(make(layer.Periods, 0, len(stored)+len(changes)), stored...)
	for _, c := range changes {
		switch {
		case c.Before == nil:
			result = append(result, *c.After)
		case c.After != nil:
			*result.Find(c.Before.ID) = *c.After
		default:
			i := result.Index(c.Before.ID)
			result = slices.Delete(result, i, i+1)
		}
	}
	result.Sort()
	return result
}
