package refdata

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// A linkGuard keeps one write from leaving a link without its target. Every way of
// saving a set or its rows asks it first, so no use case has to.
type linkGuard struct {
	service *Service
	write   *store.Write
	was     ValueSet // as the write found it
	tenant  string   // whose layer is written, if a tenant's is
	wait    time.Duration
}

func (s *Service) guardLinks(w *store.Write, tenant string, wait time.Duration) {
	w.CheckLinks = linkGuard{service: s, write: w, was: w.Set, tenant: tenant, wait: wait}.check
}

// check takes all the changes of the write, and the set as it is about to be saved.
func (g linkGuard) check(ctx context.Context, changes []layer.Change) error {
	if err := g.checkDeclared(ctx, changes); err != nil {
		return err
	}
	if err := g.checkWritten(ctx, changes); err != nil {
		return err
	}
	return g.checkDeleted(ctx, changes)
}

// hold keeps a set's codes from being deleted until the transaction ends. It returns
// the places in all of which a code has to exist.
func (g linkGuard) hold(ctx context.Context, target string) ([]store.DB, error) {
	if target == g.write.Set.Key {
		return []store.DB{g.write.Tx}, nil // its own lock does that
	}
	holder := g.tenant
	if holder == "" {
		holder = "set " + g.write.Set.Key
	}
	return g.service.source.LockLinks(ctx, g.write.Tx, store.LinkLock{Target: target, Holder: holder, Wait: g.wait})
}

func (g linkGuard) checkWritten(ctx context.Context, changes []layer.Change) error {
	if g.write.Set.Links.IsZero() {
		return nil
	}
	links := rules.LinksWritten(g.write.Set.Links, slices.Values(changes))
	dangling, err := g.finder(g.tenant, changes).dangling(ctx, links)
	if err != nil {
		return err
	}
	return rules.RefuseDangling(dangling, nil)
}

func (g linkGuard) finder(tenant string, pending []layer.Change) targetFinder {
	return targetFinder{layer: layer.Key{Set: g.write.Set.Key, Tenant: tenant}, pending: pending, open: g.hold}
}

// checkDeclared refuses a new link to a set that does not exist, or one that stored rows do not fit.
func (g linkGuard) checkDeclared(ctx context.Context, changes []layer.Change) error {
	if g.write.Set.Links == g.was.Links {
		return nil
	}
	added := rules.AddedLinks(g.was.Links, g.write.Set.Links)
	err := checkTargetSets(ctx, g.write.Tx, g.write.Set.Key, added)
	if err != nil || added.IsZero() || g.was.Version == 0 {
		return err
	}
	stored, err := g.service.baselineOf(ctx, g.write.Tx, g.was)
	if err != nil {
		return err
	}
	dangling, err := g.finder("", changes).dangling(ctx, rules.LinksIn(added, rules.WithChanges(stored, changes).All()))
	if err != nil {
		return err
	}
	var f refuse.Faults
	for link := range dangling {
		f.Add("links", "%s", link.Dangles())
	}
	err = store.EachTenant(ctx, g.write.Tx, g.was.Key, func(tenant string, own *layer.Overlay) error {
		dangling, err := g.finder(tenant, changes).dangling(ctx, rules.LinksIn(added, own.All()))
		for link := range dangling {
			// The refusal is for a steward, so it names nothing of a tenant's own.
			f.Add("links", "a tenant's %q holds what is not a code of value set %q", link.Attribute, link.Set)
			break
		}
		return err
	})
	if err != nil {
		return err
	}
	return f.Err()
}

func checkTargetSets(ctx context.Context, db store.DB, own string, links Links) error {
	var f refuse.Faults
	for attribute, target := range links.All() {
		exists, err := store.SetExists(ctx, db, target)
		if err != nil {
			return err
		}
		if !exists && target != own {
			f.Add("links", "%q leads to value set %q, which does not exist; create that first", attribute, target)
		}
	}
	return f.Err()
}

// checkDeleted refuses to delete the last period of a code that is linked to.
func (g linkGuard) checkDeleted(ctx context.Context, changes []layer.Change) error {
	gone, err := g.codesGone(ctx, changes)
	if err != nil || len(gone) == 0 {
		return err
	}
	key := g.write.Set.Key
	views, err := g.service.source.LockLinks(ctx, g.write.Tx, store.LinkLock{Target: key, Holder: g.tenant, Wait: g.wait})
	if err != nil {
		return err
	}
	linked := map[string]bool{}
	for _, db := range views {
		search := linkSearch{db: db, targets: rules.CodesBySet{key: gone}, changed: g.write.Set, pending: changes}
		note := func(link rules.Link, set string) { linked[fmt.Sprintf("%s (from %s)", link.Target, set)] = true }
		if g.tenant == "" {
			if err := g.service.linksFromBaselines(ctx, search, note); err != nil {
				return err
			}
		}
		if err := linksFromTenants(ctx, search, g.tenant, note); err != nil {
			return err
		}
	}
	if len(linked) > 0 {
		return refuse.With(ErrReferenced, "that would delete codes that are linked to: %s", refuse.NameCodes(slices.Sorted(maps.Keys(linked))))
	}
	return nil
}

// codesGone returns the codes that the changes leave without any period.
func (g linkGuard) codesGone(ctx context.Context, changes []layer.Change) (map[string]bool, error) {
	left := map[string]int{}
	for _, c := range changes {
		if c.After == nil {
			left[c.Code()]--
		}
	}
	if len(left) == 0 {
		return nil, nil
	}
	for _, c := range changes {
		if _, loses := left[c.Code()]; loses && c.Before == nil {
			left[c.Code()]++
		}
	}
	base, err := g.service.baselineOf(ctx, g.write.Tx, g.was)
	own := layer.NoOverlay
	if err == nil && g.tenant != "" {
		own, err = store.LoadOverlay(ctx, g.write.Tx, layer.Key{Set: g.was.Key, Tenant: g.tenant})
	}
	if err != nil {
		return nil, err
	}
	gone := map[string]bool{}
	for code, change := range left {
		if len(base.Periods(code))+len(own.Periods(code))+change <= 0 {
			gone[code] = true
		}
	}
	return gone, nil
}

// A targetFinder looks for the targets of one layer's links.
type targetFinder struct {
	layer   layer.Key
	pending []layer.Change // to the set itself, whose links may lead to codes that come with them
	// open returns the places in all of which a set's code has to exist.
	open func(ctx context.Context, set string) ([]store.DB, error)
}

// dangling yields the links that lead to no code.
func (t targetFinder) dangling(ctx context.Context, links iter.Seq[rules.Link]) (iter.Seq[rules.Link], error) {
	targets := rules.TargetsOf(links)
	if own := targets[t.layer.Set]; own != nil {
		for _, c := range t.pending {
			if c.After != nil {
				delete(own, c.Code())
			}
		}
	}
	missing := rules.CodesBySet{}
	for _, set := range slices.Sorted(maps.Keys(targets)) {
		views, err := t.open(ctx, set)
		if err != nil {
			return missing.Among(links), err
		}
		codes, err := store.MissingCodes(ctx, views, layer.Key{Set: set, Tenant: t.layer.Tenant}, slices.Collect(maps.Keys(targets[set])))
		if err != nil {
			return missing.Among(links), err
		}
		if len(codes) > 0 {
			missing[set] = codes
		}
	}
	return missing.Among(links), nil
}
