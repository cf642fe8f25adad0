package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/acuan/acuan/refdata"
)

// The same pages serve the baseline's imports and a tenant's own, under these two paths.
const (
	baselineImports = "/imports"
	tenantImports   = "/tenant-imports"
)

func (v *visit) importsPath() string {
	if v.ownImports {
		return tenantImports
	}
	return baselineImports
}

// Imports is the path of the import pages that this page belongs with.
func (f frame) Imports() string { return f.v.importsPath() }

// OwnImports reports whether they are the tenant's own.
func (f frame) OwnImports() bool { return f.v.ownImports }

func (v *visit) importsTab() string {
	if v.ownImports {
		return "/tenant-codes"
	}
	return baselineImports
}

type importsPage struct {
	frame
	Past  []refdata.Import
	Pager pager
}

// recentImports is how many the panel on the page of codes lists.
const recentImports = 5

func showImports(v *visit) error {
	paging := v.paging()
	if v.partial() {
		paging.Limit = recentImports
	}
	page, err := v.service.ListImports(v.ctx, v.set.Key, paging)
	if err != nil {
		return err
	}
	return v.render("imports", importsPage{v.frame("Imports", v.importsTab()), page.Items, v.pager(page.NextCursor)})
}

type importPage struct {
	frame
	Review refdata.Review
	Kinds  []changeCount      // of those that match the search
	Kind   refdata.ChangeKind // of Rows
	Rows   []changeRow
	Pager  pager
	// NeedsConsent says that the commit would deprecate a large part of the set.
	NeedsConsent bool
}

type changeCount struct {
	Kind  refdata.ChangeKind
	Count int
}

type changeRow struct {
	Code    string
	Label   refdata.Label
	Changes []fieldChange
}

func (v *visit) importRef() refdata.ImportRef {
	return refdata.ImportRef{ValueSet: v.set.Key, ID: v.id()}
}

func (v *visit) importURL(done string) string {
	return v.setURL(v.importsPath()+"/view", "id", v.id().String(), doneParameter, done)
}

func nameOf(i refdata.Import) string { return cmp.Or(i.SourceProvenance, "a list") }

func showImport(v *visit) error {
	review, err := v.service.ReviewImport(v.ctx, v.importRef())
	if err != nil {
		return err
	}
	found := review.Matching(v.searchText())
	counts := found.DiffSummary.Counts
	page := importPage{
		frame: v.frame("Import of "+nameOf(review.Import), v.importsTab()), Review: review, Kind: refdata.ChangeKind(v.query.Get("kind")),
		Kinds:        []changeCount{{refdata.ChangeCreated, counts.Created}, {refdata.ChangeUpdated, counts.Updated}, {refdata.ChangeDeprecated, counts.Deprecated}},
		NeedsConsent: review.DiffSummary.MassDeprecation || v.refusal != nil && v.refusal.code == refdata.ErrMassDeprecation,
	}
	// The page opens on what most needs a look.
	switch {
	case page.Kind != "":
	case counts.Deprecated > 0 && (page.NeedsConsent || counts.Updated == 0):
		page.Kind = refdata.ChangeDeprecated
	case counts.Updated > 0:
		page.Kind = refdata.ChangeUpdated
	default:
		page.Kind = refdata.ChangeCreated
	}
	changes, err := found.Changes(refdata.ChangeQuery{Paging: v.paging(), Kind: page.Kind})
	if err != nil {
		return err
	}
	for _, c := range changes.Items {
		label := labelOf(cmp.Or(c.After, c.Before).Period, v.set.DefaultLocale)
		page.Rows = append(page.Rows, changeRow{Code: c.Code, Label: label, Changes: v.calendar.codeChanges(c.Before, c.After)})
	}
	page.Pager = v.pager(changes.NextCursor)
	return v.render("import", page)
}

// Changes is how many periods the import changes.
func (p importPage) Changes() int { return changesIn(p.Review.Import) }

func changesIn(i refdata.Import) int {
	counts := i.DiffSummary.Counts
	return counts.Created + counts.Updated + counts.Deprecated
}

// Effective is the date from which the import holds.
func (p importPage) Effective() string { return p.v.calendar.date(p.Review.Effective) }

// Unseen names the codes that keep the import from being committed.
func (p importPage) Unseen() string { return listCodes(p.Review.Unseen) }

const shownEdits = 200

// Unlisted is how many of some edits the page has no room for.
func (importPage) Unlisted(edits int) int { return max(edits-shownEdits, 0) }

// Edits returns the first of a steward's edits, with their dates in the set's zone.
func (p importPage) Edits(edits []refdata.FieldEdit) []refdata.FieldEdit {
	edits = slices.Clone(edits[:min(len(edits), shownEdits)])
	for i, edit := range edits {
		write := map[string]func(time.Time) string{"validFrom": p.v.calendar.start, "validTo": p.v.calendar.end}[edit.Field]
		for _, value := range []*string{&edits[i].Stored, &edits[i].File} {
			if instant, err := time.Parse(time.RFC3339, *value); err == nil && write != nil {
				*value = write(instant)
			}
		}
	}
	return edits
}

func commitImport(v *visit) (string, error) {
	_, err := v.unlessStale().CommitImport(v.ctx, v.actor(), v.importRef(), refdata.CommitInput{
		Checksum: v.input.text("checksum"), AllowMassDeprecation: v.input.text("allowMassDeprecation") != "",
	})
	if v.ownImports {
		return v.importURL(committedOwn), err
	}
	return v.importURL(committed), err
}

func discardImport(v *visit) (string, error) {
	_, err := v.service.DiscardImport(v.ctx, v.actor(), v.importRef())
	return v.setURL(v.importsPath(), doneParameter, discarded), err
}

func showRollback(v *visit) error {
	i, err := v.service.GetImport(v.ctx, v.importRef())
	if err != nil {
		return err
	}
	f := v.newForm("Roll back the import of "+nameOf(i), v.importsTab(), nil, 0)
	f.ForTenant = v.ownImports
	f.Intro = "This takes back its " + count(changesIn(i), "change") + ": what it created is removed, and what it updated or deprecated is put back. The history stays."
	f.Submit = "Roll back"
	f.Danger = true
	f.Cancel = v.importURL("")
	f.blockIf(i.Status == refdata.ImportRolledBack, cmp.Or(stepBy(i, i.RolledBackBy).Name, "Someone")+" has rolled this import back already.")
	f.blockIf(i.Status != refdata.ImportCommitted, "This import has not been committed, so there is nothing to roll back.")
	return f.render()
}

func rollbackImport(v *visit) (string, error) {
	_, err := v.service.RollbackImport(v.ctx, v.actor(), v.importRef())
	return v.importURL(rolledBack), err
}
