package admin

import (
	"cmp"

	"github.com/acuan/acuan/refdata"
)

type importsPage struct {
	frame
	Imports []refdata.Import
	Pager   pager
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
	return v.render("imports", importsPage{v.frame("Imports", "/imports"), page.Items, v.pager(page.NextCursor)})
}

type importPage struct {
	frame
	Import refdata.Import
	Kinds  []changeCount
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
	return v.setURL("/imports/view", "id", v.id().String(), doneParameter, done)
}

func showImport(v *visit) error {
	i, err := v.service.GetImport(v.ctx, v.importRef())
	if err != nil {
		return err
	}
	counts := i.DiffSummary.Counts
	page := importPage{
		frame: v.frame("Import of "+cmp.Or(i.SourceProvenance, "a list"), "/imports"), Import: i, Kind: refdata.ChangeKind(v.query.Get("kind")),
		Kinds:        []changeCount{{refdata.ChangeCreated, counts.Created}, {refdata.ChangeUpdated, counts.Updated}, {refdata.ChangeDeprecated, counts.Deprecated}},
		NeedsConsent: i.DiffSummary.MassDeprecation || v.refusal != nil && v.refusal.code == refdata.ErrMassDeprecation,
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
	changes, err := v.service.ImportChanges(v.ctx, v.importRef(), refdata.ChangeQuery{Paging: v.paging(), Kind: page.Kind})
	if err != nil {
		return err
	}
	for _, c := range changes.Items {
		page.Rows = append(page.Rows, changeRow{
			c.Code, labelOf(cmp.Or(c.After, c.Before).Period, v.set.DefaultLocale), v.calendar.codeChanges(c.Before, c.After),
		})
	}
	page.Pager = v.pager(changes.NextCursor)
	return v.render("import", page)
}

// Changes is how many periods the import changes.
func (p importPage) Changes() int {
	counts := p.Import.DiffSummary.Counts
	return counts.Created + counts.Updated + counts.Deprecated
}

func commitImport(v *visit) (string, error) {
	_, err := v.service.CommitImport(v.ctx, v.actor(), v.importRef(), refdata.CommitInput{
		Checksum: v.input.text("checksum"), AllowMassDeprecation: v.input.text("allowMassDeprecation") != "",
	})
	return v.importURL(committed), err
}

func showRollback(v *visit) error {
	i, err := v.service.GetImport(v.ctx, v.importRef())
	if err != nil {
		return err
	}
	counts := i.DiffSummary.Counts
	f := v.newForm("Roll back the import of "+cmp.Or(i.SourceProvenance, "a list"), "/imports", nil, 0)
	if counts.Created > 0 {
		f.Intro = "This removes the " + count(counts.Created, "code") + " that it created. "
	}
	if changed := counts.Updated + counts.Deprecated; changed > 0 {
		f.Intro += "This puts back the " + count(changed, "code") + " that it updated or deprecated. "
	}
	f.Intro += "The history stays."
	f.Submit = "Roll back"
	f.Danger = true
	f.Cancel = v.importURL("")
	f.blockIf(i.Status == refdata.ImportRolledBack, "This import has been rolled back already.")
	f.blockIf(i.Status != refdata.ImportCommitted, "This import has not been committed, so there is nothing to roll back.")
	return f.render()
}

func rollbackImport(v *visit) (string, error) {
	_, err := v.service.RollbackImport(v.ctx, v.actor(), v.importRef())
	return v.importURL(rolledBack), err
}
