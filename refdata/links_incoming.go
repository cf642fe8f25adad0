package refdata

import (
	"context"
	"maps"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// A linkSearch looks for the links that lead to some codes of a set that is being changed.
// Nothing records them: that would cost every write, and only deletions and dry runs ask.
type linkSearch struct {
	db      store.DB
	changed ValueSet
	pending []layer.Change // to one layer of it, sorted by code
	targets rules.CodesBySet
}

// A linkVisitor is told of a link, and of the set that has it.
type linkVisitor func(link rules.Link, set string)

// visit reads one layer of a linking set. written says that it is of the tenant, or the baseline, that is being changed.
func (q linkSearch) visit(set ValueSet, rows layer.Layer, written bool, visit linkVisitor) {
	if set.Key == q.changed.Key {
		set = q.changed
		if written {
			rows = rules.WithChanges(rows, q.pending)
		}
	}
	links := set.Links.Map()
	maps.DeleteFunc(links, func(_, target string) bool { return target != q.changed.Key })
	for link := range q.targets.Among(rules.LinksIn(NewLinks(links), rows.All())) {
		visit(link, set.Key)
	}
}

func (s *Service) linksFromBaselines(ctx context.Context, q linkSearch, visit linkVisitor) error {
	sets, err := store.SetsLinkingTo(ctx, q.db, q.changed.Key)
	if err != nil {
		return err
	}
	for _, set := range sets {
		base, err := s.baselineOf(ctx, q.db, set)
		if err != nil {
			return err
		}
		q.visit(set, base, true, visit)
	}
	return nil
}

// linksFromTenants reads the layers of the tenant that makes the change or, for a change to the baseline, of all.
func linksFromTenants(ctx context.Context, q linkSearch, tenant string, visit linkVisitor) error {
	sets, err := store.SetsLinkingTo(ctx, q.db, q.changed.Key)
	if err != nil {
		return err
	}
	for _, set := range sets {
		if tenant == "" {
			err = store.EachTenant(ctx, q.db, set.Key, func(_ string, own *layer.Overlay) error {
				q.visit(set, own, false, func(link rules.Link, set string) { visit(link, "a tenant's codes in "+set) })
				return nil
			})
		} else {
			var own *layer.Overlay
			own, err = store.LoadOverlay(ctx, q.db, layer.Key{Set: set.Key, Tenant: tenant})
			if err == nil {
				q.visit(set, own, true, visit)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
