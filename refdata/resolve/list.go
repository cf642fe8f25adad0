package resolve

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// List returns the codes that the tenant sees, within its selection.
func (r *Resolver) List(ctx context.Context, tenantID, valueSet string, q reftype.ListQuery) (reftype.Page[reftype.ResolvedCode], error) {
	var none reftype.Page[reftype.ResolvedCode]
	order := cmp.Or(q.Sort, reftype.SortByOrder)
	if order != reftype.SortByOrder && order != reftype.SortByLabel {
		return none, refuse.Invalid("sort", "must be %s or %s", reftype.SortByOrder, reftype.SortByLabel)
	}
	if q.Roots && q.Parent != "" {
		return none, refuse.Invalid("parent", "cannot be given together with roots")
	}
	p, err := paging.Open(q.Paging, string(order), 0)
	if err != nil {
		return none, err
	}
	v, err := r.cache.Open(ctx, tenantID, valueSet, q.Options)
	if err != nil {
		return none, err
	}
	if err := requireCode(v, q.Parent); err != nil {
		return none, err
	}
	var parent *string
	var keep func(layer.Match) bool
	if q.Roots || q.Parent != "" {
		parent, keep = &q.Parent, func(m layer.Match) bool { return m.Main().Parent == q.Parent }
	}
	var matches []layer.Match
	var next string
	if order == reftype.SortByLabel {
		matches, next = r.byLabel(v, p, keep)
	} else {
		matches, next = v.ByOrder(parent, p, keep)
	}
	return reftype.Page[reftype.ResolvedCode]{Items: v.ResolveAll(matches), NextCursor: next}, nil
}

// requireCode refuses a code, if one is given, that the tenant has never had.
func requireCode(v *layer.View, code string) error {
	if code != "" && v.Match(code).State == reftype.ReasonUnknownCode {
		return refuse.UnknownCode(v.Set.Key, code)
	}
	return nil
}

func (r *Resolver) byLabel(v *layer.View, p paging.Pager, keep func(layer.Match) bool) ([]layer.Match, string) {
	collator := collate.New(language.Make(v.Chain[0]))
	var keys collate.Buffer
	place := func(m layer.Match) paging.Position {
		return paging.Position{Label: collator.KeyFromString(&keys, v.Label(m).Label), Code: m.Main().Code}
	}
	key := cache.DerivedKey{Kind: "label order", Table: v.ID, Name: v.Chain[0] + " " + v.Set.DefaultLocale}
	index := cache.Build(r.cache, key, func() ([]int32, int) {
		labels := make([][]byte, len(v.Rows))
		for i := range v.Rows {
			labels[i] = place(layer.Match{Base: &v.Rows[i]}).Label
		}
		index := layer.Indexes(len(v.Rows))
		slices.SortFunc(index, func(a, b int32) int { return cmp.Or(bytes.Compare(labels[a], labels[b]), cmp.Compare(a, b)) })
		return index, 4 * len(index)
	})
	return v.Walk(index, place, keep, p)
}
