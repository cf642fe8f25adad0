package resolve

import (
	"cmp"
	"context"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/reftype"
)

// Compare returns what differs between two revisions: in the baseline, and then
// in the tenant's own codes.
func (r *Resolver) Compare(ctx context.Context, tenantID, valueSet string, q reftype.CompareQuery) (reftype.Page[reftype.Change], error) {
	to, err := r.cache.Open(ctx, tenantID, valueSet, reftype.Options{})
	if err != nil {
		return reftype.Page[reftype.Change]{}, err
	}
	var from layer.View
	if err := r.cache.LookAtRevision(ctx, &from, tenantID, valueSet, "from", q.From); err != nil {
		return reftype.Page[reftype.Change]{}, err
	}
	p, err := paging.Open(q.Paging, "changes", 0)
	if err != nil {
		return reftype.Page[reftype.Change]{}, err
	}
	if p.After != nil {
		q.To = cmp.Or(q.To, p.After.Code) // what the present was on the first page
	}
	if q.To != "" {
		if err := r.cache.LookAtRevision(ctx, to, tenantID, valueSet, "to", q.To); err != nil {
			return reftype.Page[reftype.Change]{}, err
		}
	}
	return layer.PageOfChanges(q.ChangeQuery, to.Set.ID, to.Revision, layer.Compare(from.Baseline, to.Baseline), layer.Compare(from.Own, to.Own))
}
