package layer

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Change is one row before and after. Lists of changes are sorted by code.
type Change struct {
	Before, After *Row
	Line          int // of the entry that caused it
	// Ends says that the row is withdrawn by the end of its window, which counts as a deprecation.
	Ends bool
	// KeepsDeprecation says that After is deprecated from the time that it gives, not from its writing.
	KeepsDeprecation bool
}

func (c Change) subject() *Row { return cmp.Or(c.After, c.Before) }

// Code is the code that the change is to.
func (c Change) Code() string { return c.subject().Code }

// Kind says what the change does to its row.
func (c Change) Kind() reftype.ChangeKind {
	switch {
	case c.Before == nil:
		return reftype.ChangeCreated
	case c.After == nil:
		return reftype.ChangeDeleted
	case c.Ends:
		return reftype.ChangeDeprecated
	case c.After.IsDeprecated() == c.Before.IsDeprecated():
		return reftype.ChangeUpdated
	case c.After.IsDeprecated():
		return reftype.ChangeDeprecated
	}
	return reftype.ChangeRestored
}

// Public returns the change in its public form. tenant says that it is to a tenant's row.
func (c Change) Public(setID uuid.UUID, tenant bool) reftype.Change {
	side := func(r *Row) *reftype.Code {
		switch {
		case r == nil:
			return nil
		case tenant:
			return &reftype.Code{Period: r.period(setID)}
		}
		return new(r.AsCode(setID))
	}
	return reftype.Change{Code: c.Code(), Kind: c.Kind(), Tenant: tenant, Before: side(c.Before), After: side(c.After)}
}

// SortChanges orders changes by code, and those of one code by time.
func SortChanges(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int {
		x, y := a.subject(), b.subject()
		if x.Code != y.Code {
			return strings.Compare(x.Code, y.Code)
		}
		return cmp.Or(cmp.Compare(x.From, y.From), bytes.Compare(x.ID[:], y.ID[:]))
	})
}

// ChangesOf returns those of one code.
func ChangesOf(changes []Change, code string) []Change {
	start, _ := slices.BinarySearchFunc(changes, code, func(c Change, code string) int { return strings.Compare(c.Code(), code) })
	end := start
	for end < len(changes) && changes[end].Code() == code {
		end++
	}
	return changes[start:end]
}

// Layer is a baseline, an overlay or the periods of one code, for comparing two of them.
type Layer interface {
	All() iter.Seq[*Row]
	Periods(code string) Periods
}

// Compare lists the rows that differ in value.
func Compare(from, to Layer) (changes []Change) {
	for before := range from.All() {
		if after := to.Periods(before.Code).Find(before.ID); after == nil || !SameValue(before, after) {
			changes = append(changes, Change{Before: before, After: after})
		}
	}
	for after := range to.All() {
		if from.Periods(after.Code).Find(after.ID) == nil {
			changes = append(changes, Change{After: after})
		}
	}
	SortChanges(changes)
	return changes
}

// PageOfChanges lists baseline changes and then the tenant's. A cursor is an index, with
// the revision that the changes lead to.
func PageOfChanges(q reftype.ChangeQuery, setID uuid.UUID, to string, baseline, tenant []Change) (page reftype.Page[reftype.Change], err error) {
	switch q.Kind {
	case "", reftype.ChangeCreated, reftype.ChangeUpdated, reftype.ChangeDeprecated, reftype.ChangeRestored, reftype.ChangeDeleted:
	default:
		return page, refuse.Invalid("kind", "must be created, updated, deprecated, restored or deleted")
	}
	p, err := paging.Open(q.Paging, "changes", 500)
	if err != nil {
		return page, err
	}
	bytes := 0
	for i := p.Rank(0); i < int64(len(baseline)+len(tenant)); i++ {
		var c Change
		own := i >= int64(len(baseline))
		if own {
			c = tenant[i-int64(len(baseline))]
		} else {
			c = baseline[i]
		}
		if kind := c.Kind(); q.Kind != "" && kind != q.Kind && (kind != reftype.ChangeRestored || q.Kind != reftype.ChangeUpdated) {
			continue
		}
		if len(page.Items) == p.Limit || bytes > paging.MaxBytes {
			page.NextCursor = p.Cursor(paging.Position{Rank: i, Code: to})
			break
		}
		page.Items = append(page.Items, c.Public(setID, own))
		bytes += weightOfRows(c.Before, c.After)
	}
	return page, nil
}

// Moves reports whether the change gives a row a parent other than the one it had.
func (c Change) Moves() bool {
	if c.Before == nil {
		return c.After.Parent != ""
	}
	return c.Before.Parent != c.After.Parent
}

// RowAt returns the row that the change writes, as part of a version made at now.
func (c Change) RowAt(version int64, now Instant) Row {
	r := *c.After
	r.Version = version
	r.Updated = now
	if c.Before == nil {
		r.Created = now
	}
	if r.ID == uuid.Nil {
		r.ID = NewID()
	}
	if r.IsDeprecated() && !c.KeepsDeprecation && (c.Before == nil || !c.Before.IsDeprecated()) {
		r.Deprecated = now
	}
	return r
}
