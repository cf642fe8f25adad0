package refdata

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// change is one row before and after. Lists of changes are sorted by code.
type change struct {
	before, after *row
	line          int // of the entry that caused it
}

func (c change) subject() *row { return cmp.Or(c.after, c.before) }

func (c change) code() string { return c.subject().code }

func (c change) kind() ChangeKind {
	switch {
	case c.before == nil:
		return ChangeCreated
	case c.after == nil:
		return ChangeDeleted
	case c.after.isDeprecated() == c.before.isDeprecated():
		return ChangeUpdated
	case c.after.isDeprecated():
		return ChangeDeprecated
	}
	return ChangeRestored
}

func (c change) public(setID uuid.UUID, tenant bool) Change {
	side := func(r *row) *Code {
		switch {
		case r == nil:
			return nil
		case tenant:
			return &Code{Period: r.period(setID)}
		}
		return new(r.asCode(setID))
	}
	return Change{Code: c.code(), Kind: c.kind(), Tenant: tenant, Before: side(c.before), After: side(c.after)}
}

func sortChanges(changes []change) {
	slices.SortFunc(changes, func(a, b change) int {
		x, y := a.subject(), b.subject()
		if x.code != y.code {
			return strings.Compare(x.code, y.code)
		}
		return cmp.Or(cmp.Compare(x.from, y.from), bytes.Compare(x.id[:], y.id[:]))
	})
}

// changesOf returns those of one code.
func changesOf(changes []change, code string) []change {
	start, _ := slices.BinarySearchFunc(changes, code, func(c change, code string) int { return strings.Compare(c.code(), code) })
	end := start
	for end < len(changes) && changes[end].code() == code {
		end++
	}
	return changes[start:end]
}

// layer is a baseline, an overlay or the periods of one code, for comparing two of them.
type layer interface {
	all() iter.Seq[*row]
	periods(code string) periods
}

// compare lists the rows that differ in value.
func compare(from, to layer) (changes []change) {
	for before := range from.all() {
		if after := to.periods(before.code).find(before.id); after == nil || !sameValue(before, after) {
			changes = append(changes, change{before: before, after: after})
		}
	}
	for after := range to.all() {
		if from.periods(after.code).find(after.id) == nil {
			changes = append(changes, change{after: after})
		}
	}
	sortChanges(changes)
	return changes
}
