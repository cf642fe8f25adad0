package refdata

import (
	"cmp"
	"context"

	"github.com/google/uuid"
)

// ChangeQuery asks for changes, by code. A page has 500 by default.
type ChangeQuery struct {
	Paging
	Kind ChangeKind // only this kind; ChangeUpdated includes ChangeRestored
}

// page lists baseline changes and then the tenant's. A cursor is an index, with
// the revision that the changes lead to.
func (q ChangeQuery) page(setID uuid.UUID, to string, baseline, tenant []change) (page Page[Change], err error) {
	switch q.Kind {
	case "", ChangeCreated, ChangeUpdated, ChangeDeprecated, ChangeRestored, ChangeDeleted:
	default:
		return page, invalid("kind", "must be created, updated, deprecated, restored or deleted")
	}
	p, err := q.open("changes", 500)
	if err != nil {
		return page, err
	}
	for i := p.rank(0); i < int64(len(baseline)+len(tenant)); i++ {
		var c change
		own := i >= int64(len(baseline))
		if own {
			c = tenant[i-int64(len(baseline))]
		} else {
			c = baseline[i]
		}
		if kind := c.kind(); q.Kind != "" && kind != q.Kind && (kind != ChangeRestored || q.Kind != ChangeUpdated) {
			continue
		}
		if len(page.Items) == p.limit {
			page.NextCursor = p.cursor(position{Rank: i, Code: to})
			break
		}
		page.Items = append(page.Items, c.public(setID, own))
	}
	return page, nil
}

// CompareQuery compares two revisions, or two bare versions such as "3". Without
// To it compares with the present.
type CompareQuery struct {
	ChangeQuery
	From, To string
}

// Compare returns what differs between two revisions: in the baseline, and then
// in the tenant's own codes.
func (r *Resolver) Compare(ctx context.Context, tenantID, valueSet string, q CompareQuery) (Page[Change], error) {
	to, err := r.open(ctx, tenantID, valueSet, Options{})
	if err != nil {
		return Page[Change]{}, err
	}
	var from view
	if err := r.lookAtRevision(ctx, &from, tenantID, valueSet, "from", q.From); err != nil {
		return Page[Change]{}, err
	}
	p, err := q.open("changes", 0)
	if err != nil {
		return Page[Change]{}, err
	}
	if p.after != nil {
		q.To = cmp.Or(q.To, p.after.Code) // what the present was on the first page
	}
	if q.To != "" {
		if err := r.lookAtRevision(ctx, to, tenantID, valueSet, "to", q.To); err != nil {
			return Page[Change]{}, err
		}
	}
	return q.page(to.set.ID, to.revision, compare(from.baseline, to.baseline), compare(from.own, to.own))
}
