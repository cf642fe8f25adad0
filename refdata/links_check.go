package refdata

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// A linkCheck makes sure that the links which a write declares or stores have their
// targets. Dry runs make the same check as the writes that they stand for.
type linkCheck struct {
	service *Service
	db      store.DB
	was     ValueSet // as the write found it
	set     ValueSet // as it is to be
	tenant  string   // whose layer is written, if a tenant's is
	changes []layer.Change
	file    *SourceFile // that the changes came from, or nil

	// guard takes the locks that keep targets from being deleted. It is nil in a dry run.
	guard *linkGuard
	// planned has the changes to the other sets of a dry run, which are not in db.
	planned map[string][]layer.Change
	// saved says that db has the changes already.
	saved bool
}

// postponingLinks runs fn, which writes several sets through a bound Service, and checks
// their links only afterwards. So the sets can link to each other.
func (s *Service) postponingLinks(ctx context.Context, fn func() error) error {
	var checks []linkCheck
	s.bound.postponed = &checks
	err := fn()
	s.bound.postponed = nil
	if err != nil {
		return err
	}
	for _, check := range checks {
		check.saved = true
		if err := check.run(ctx); err != nil {
			return blameSet(check.set.Key, store.Translate(err))
		}
	}
	return nil
}

func (c linkCheck) run(ctx context.Context) error {
	if c.set.Links.IsZero() {
		return nil
	}
	if bound := c.service.bound; bound != nil && bound.postponed != nil {
		*bound.postponed = append(*bound.postponed, c)
		return nil
	}
	added := rules.AddedLinks(c.was.Links, c.set.Links)
	if err := c.checkTargetSets(ctx, added); err != nil {
		return err
	}
	dangling, err := c.dangling(ctx, c.tenant, rules.LinksWritten(c.set.Links, slices.Values(c.changes)))
	if err != nil {
		return err
	}
	if err := rules.RefuseDangling(dangling, c.file); err != nil {
		return err
	}
	if added.IsZero() || c.was.Version == 0 {
		return nil
	}
	return c.checkStored(ctx, added)
}

func (c linkCheck) checkTargetSets(ctx context.Context, links Links) error {
	var f refuse.Faults
	for attribute, target := range links.All() {
		if _, planned := c.planned[target]; planned || target == c.set.Key {
			continue
		}
		exists, err := store.SetExists(ctx, c.db, target)
		if err != nil {
			return err
		}
		if !exists {
			f.Add("links", "%q leads to value set %q, which does not exist; create that first", attribute, target)
		}
	}
	return f.Err()
}

// checkStored refuses new links that the set's rows, or its tenants', do not fit.
func (c linkCheck) checkStored(ctx context.Context, added Links) error {
	if err := c.service.source.RequireLatestTenants(ctx, c.db, c.set.Key); err != nil {
		return err
	}
	rows, err := c.baselineAfter(ctx)
	if err != nil {
		return err
	}
	dangling, err := c.dangling(ctx, "", rules.LinksIn(added, rows.All()))
	if err != nil {
		return err
	}
	var f refuse.Faults
	for link := range dangling {
		f.Add("links", "%s", link.Dangles())
	}
	err = store.EachTenant(ctx, c.db, c.set.Key, func(tenant string, own *layer.Overlay) error {
		dangling, err := c.dangling(ctx, tenant, rules.LinksIn(added, own.All()))
		if err != nil {
			return err
		}
		for link := range dangling {
			// The refusal is for a steward, so it names nothing of a tenant's own.
			f.Add("links", "a tenant's %q holds what is not a code of value set %q", link.Attribute, link.Set)
			break
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.Err()
}

func (c linkCheck) baselineAfter(ctx context.Context) (layer.Layer, error) {
	if c.saved {
		return c.service.currentBaseline(ctx, c.set.Key)
	}
	stored, err := c.service.baselineOf(ctx, c.db, c.was)
	return rules.WithChanges(stored, c.changes), err
}

// dangling yields those of a layer's links that lead to no code. tenant is empty for the baseline.
func (c linkCheck) dangling(ctx context.Context, tenant string, links iter.Seq[rules.Link]) (iter.Seq[rules.Link], error) {
	targets := rules.TargetsOf(links)
	missing := rules.CodesBySet{}
	for _, set := range slices.Sorted(maps.Keys(targets)) {
		coming := c.planned[set]
		if set == c.set.Key {
			coming = c.changes
		}
		for _, change := range coming {
			if change.After != nil {
				delete(targets[set], change.Code())
			}
		}
		target := layer.Key{Set: set, Tenant: tenant}
		views, err := c.hold(ctx, target)
		if err != nil {
			return nil, err
		}
		codes, err := store.MissingCodes(ctx, views, target, slices.Collect(maps.Keys(targets[set])))
		if err != nil {
			return nil, err
		}
		if len(codes) > 0 {
			missing[set] = codes
		}
	}
	return missing.Among(links), nil
}

// hold keeps a layer's codes from being deleted until the transaction ends. It returns
// the places in all of which a code has to exist.
func (c linkCheck) hold(ctx context.Context, target layer.Key) ([]store.DB, error) {
	if c.guard == nil || target.Set == c.set.Key { // the set's own lock does that
		return []store.DB{c.db}, nil
	}
	lock := store.LinkLock{Target: target.Set, Wait: c.guard.wait}
	switch target.Tenant {
	case "":
		lock.Holder = "set " + c.set.Key
	case c.tenant:
		lock.Holder = c.tenant
	default:
		// A new link is checked for every tenant. One lock, held alone, stops all their rollbacks.
	}
	return c.service.source.LockLinks(ctx, c.guard.write.Tx, lock)
}
