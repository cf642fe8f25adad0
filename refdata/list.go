package refdata

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Sort is an order of resolved codes.
type Sort string

// The orders; the default is SortByOrder.
const (
	SortByOrder Sort = "sortOrder" // then code, by bytes
	SortByLabel Sort = "label"     // as the locale orders words
)

// ListQuery asks for resolved codes. Without a Limit the list is whole.
type ListQuery struct {
	Options
	Paging
	Parent string // only this code's children
	Roots  bool   // only codes without a parent
	Sort   Sort
}

// List returns the codes that the tenant sees, within its selection.
func (r *Resolver) List(ctx context.Context, tenantID, valueSet string, q ListQuery) (Page[ResolvedCode], error) {
	var none Page[ResolvedCode]
	order := cmp.Or(q.Sort, SortByOrder)
	if order != SortByOrder && order != SortByLabel {
		return none, invalid("sort", "must be %s or %s", SortByOrder, SortByLabel)
	}
	if q.Roots && q.Parent != "" {
		return none, invalid("parent", "cannot be given together with roots")
	}
	p, err := q.open(string(order), 0)
	if err != nil {
		return none, err
	}
	v, err := r.open(ctx, tenantID, valueSet, q.Options)
	if err != nil {
		return none, err
	}
	if err := v.requireCode(q.Parent); err != nil {
		return none, err
	}
	var parent *string
	var keep func(match) bool
	if q.Roots || q.Parent != "" {
		parent, keep = &q.Parent, func(m match) bool { return m.main().parent == q.Parent }
	}
	var matches []match
	var next string
	if order == SortByLabel {
		matches, next = r.byLabel(v, p, keep)
	} else {
		matches, next = v.byOrder(parent, p, keep)
	}
	return Page[ResolvedCode]{Items: v.resolveAll(matches), NextCursor: next}, nil
}

// requireCode refuses a code, if one is given, that the tenant has never had.
func (v *view) requireCode(code string) error {
	if code != "" && v.match(code).state == ReasonUnknownCode {
		return unknownCode(v.set.Key, code)
	}
	return nil
}

func (r *Resolver) byLabel(v *view, p pager, keep func(match) bool) ([]match, string) {
	collator := collate.New(language.Make(v.chain[0]))
	var keys collate.Buffer
	place := func(m match) position {
		return position{Label: collator.KeyFromString(&keys, v.label(m).Label), Code: m.main().code}
	}
	key := derivedKey{kind: derivedLabelOrder, table: v.id, name: v.chain[0] + " " + v.set.DefaultLocale}
	index := build(r.derived, key, func() ([]int32, int) {
		labels := make([][]byte, len(v.rows))
		for i := range v.rows {
			labels[i] = place(match{base: &v.rows[i]}).Label
		}
		index := indexes(len(v.rows))
		slices.SortFunc(index, func(a, b int32) int { return cmp.Or(bytes.Compare(labels[a], labels[b]), cmp.Compare(a, b)) })
		return index, 4 * len(index)
	})
	return v.walk(index, place, keep, p)
}
