package refdata

import (
	"context"
	"maps"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// undeclared returns those of an import's links whose attribute is no link of the set yet.
func undeclared(set ValueSet, links Links) Links {
	added := links.Map()
	maps.DeleteFunc(added, func(attribute, _ string) bool { return set.Links.Target(attribute) != "" })
	return NewLinks(added)
}

// withLinks returns a set's links together with further ones.
func withLinks(set ValueSet, added Links) (Links, error) {
	all := set.Links.Map()
	maps.Insert(all, added.All())
	var f refuse.Faults
	links := rules.NewLinks(all, &f)
	return links, f.Err()
}

// checkListLinks tells a dry run what the commit's linkGuard would refuse. It takes no lock.
func (s *Service) checkListLinks(ctx context.Context, key layer.Key, set ValueSet, in ImportInput, changes []layer.Change) error {
	links, err := withLinks(set, in.Links)
	if err != nil || links.IsZero() {
		return err
	}
	if key.Tenant != "" && !in.Links.IsZero() {
		return refuse.Invalid("links", "value set %q has no link %s, and only a steward can declare one",
			set.Key, refuse.NameCodes(slices.Sorted(maps.Keys(in.Links.Map()))))
	}
	check := linkCheck{service: s, db: s.db(), was: set, set: set, tenant: key.Tenant, changes: changes, file: in.File}
	check.set.Links = links
	return check.run(ctx)
}

// maxListedLinks bounds Diff.Links.
const maxListedLinks = 1000

// listLinks adds to a baseline's diff the links to the codes that it deprecates.
func (s *Service) listLinks(ctx context.Context, db store.DB, set ValueSet, changes []layer.Change, diff *Diff) error {
	if len(diff.ToDeprecate) == 0 {
		return nil
	}
	codes := map[string]bool{}
	for _, code := range diff.ToDeprecate {
		codes[code] = true
	}
	search := linkSearch{db: db, changed: set, pending: changes, targets: rules.CodesBySet{set.Key: codes}}
	return s.linksFromBaselines(ctx, search, func(link rules.Link, from string) {
		diff.LinkCount++
		if len(diff.Links) < maxListedLinks {
			diff.Links = append(diff.Links, CodeLink{ValueSet: from, Code: link.Code, Link: link.Attribute, Target: link.Target})
		}
	})
}

// declareLinks gives the set the links that an import brings, as a version of its own before the import's.
func declareLinks(ctx context.Context, step *importStep, changes []layer.Change) error {
	added := undeclared(step.Set, step.of.Links)
	w, isBaseline := step.ImportSaver.(*store.SetWrite)
	if added.IsZero() || !isBaseline {
		return nil
	}
	links, err := withLinks(w.Set, added)
	if err != nil {
		return err
	}
	entry := store.JournalEntry{Type: EventValueSetUpdated, Before: store.Snapshot(&w.Set)}
	w.Set.Links = links
	// The import is checked first, so that a refusal leaves a caller's transaction as it was.
	if err := w.CheckLinks(ctx, changes); err != nil {
		return err
	}
	// The codes need fit the link only once the import is in.
	w.CheckLinks = func(context.Context, []layer.Change) error { return nil }
	if _, err := w.SaveSet(ctx, entry); err != nil {
		return err
	}
	w.Version++
	w.Now = store.Later(w.Now, w.Set.UpdatedAt)
	step.layers.Base, err = step.layers.Base.With(w.Set, nil)
	return err
}
