package refdata

import (
	"context"
	"fmt"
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
	check := linkCheck{service: g.service, db: g.write.Tx, was: g.was, set: g.write.Set, tenant: g.tenant, changes: changes, guard: &g}
	if err := check.run(ctx); err != nil {
		return err
	}
	return g.checkDeleted(ctx, changes)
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
