package layer

import (
	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/reftype"
)

// Effects returns what one write did to one code. A period that is ended and the one
// that follows on from it are one effect, and so are the two that a cancellation joins.
func Effects(changes []Change, setID uuid.UUID, tenant bool) []reftype.Effect {
	var effects []reftype.Effect
	for i := 0; i < len(changes); i++ {
		if i+1 < len(changes) {
			if dated, ok := datedEffect(changes[i], changes[i+1]); ok {
				effects = append(effects, reftype.Effect{Change: dated.Public(setID, tenant), From: dated.After.From.Time()})
				i++
				continue
			}
		}
		effects = append(effects, reftype.Effect{Change: changes[i].Public(setID, tenant)})
	}
	return effects
}

// datedEffect is the time from which two changes differ, before and after them.
func datedEffect(first, second Change) (Change, bool) {
	if first.Before == nil || first.After == nil {
		return Change{}, false
	}
	before := *first.Before
	after := *first.After
	switch {
	case second.Before == nil && after.To == second.After.From && before.To > after.To:
		before.From = after.To
		return Change{Before: &before, After: second.After}, endsOnly(first)
	case second.After == nil && before.To == second.Before.From && after.To > before.To:
		after.From = before.To
		return Change{Before: second.Before, After: &after}, endsOnly(first)
	}
	return Change{}, false
}

func endsOnly(c Change) bool {
	moved := *c.Before
	moved.To = c.After.To
	return SameValue(&moved, c.After)
}

// OverrideEffect returns what a change to an override did to the code that its tenant
// sees. baseline is the code's periods at the time of the change.
func OverrideEffect(c Change, baseline Periods, at Instant, set reftype.ValueSet) reftype.Effect {
	own := c.subject()
	base := baseline.Find(own.Origin)
	if base == nil || base.To <= at {
		base = baseline.Nearest(at)
	}
	effect := reftype.Effect{Change: c.Public(set.ID, true)}
	if base == nil {
		return effect
	}
	view := View{Baseline: Baseline{NoBaseline.Table, &Edition{Set: set}}, Own: NoOverlay, Locale: set.DefaultLocale}
	seen := func(own *Row) *reftype.Code {
		if own != nil && own.IsDeprecated() {
			own = nil
		}
		return new(view.Merged(Match{Base: base, Own: own}))
	}
	effect.Before = seen(c.Before)
	effect.After = seen(c.After)
	// Until an override begins the baseline answers, so its start is no change to the code's.
	if c.Before == nil || c.After == nil || c.Before.From == c.After.From {
		effect.From = own.From.Time()
		effect.Before.ValidFrom = base.From.Time()
		effect.After.ValidFrom = base.From.Time()
	}
	return effect
}
