package httpapi

import "github.com/acuan/acuan/refdata"

func listImports(c *call) error {
	page, err := c.service.ListImports(c.ctx(), c.valueSet, c.paging)
	return replyPage(c, "imports", page, err)
}

// prepareDryRun reads the list before the transaction begins, since a large one takes a while.
func prepareDryRun(c *call) (handler, error) {
	in, err := c.readList()
	return func(c *call) error {
		result, err := c.service.DryRunImport(c.ctx(), c.actor(), c.valueSet, in)
		if err != nil {
			return err
		}
		return send(c, result, nil)
	}, err
}

func (c *call) importRef() (refdata.ImportRef, error) {
	id, err := c.pathID("import")
	return refdata.ImportRef{ValueSet: c.valueSet, ID: id}, err
}

// onImport is replyTo for a route that names an import.
func onImport[In any](c *call, act func(refdata.ImportRef, In) (refdata.Import, error)) error {
	ref, err := c.importRef()
	if err != nil {
		return err
	}
	return replyTo(c, "import", func(in In) (refdata.Import, error) { return act(ref, in) })
}

func getImport(c *call) error {
	return onImport(c, func(ref refdata.ImportRef, _ noInput) (refdata.Import, error) {
		return c.service.GetImport(c.ctx(), ref)
	})
}

func commitImport(c *call) error {
	return onImport(c, func(ref refdata.ImportRef, in refdata.CommitInput) (refdata.Import, error) {
		return c.service.CommitImport(c.ctx(), c.actor(), ref, in)
	})
}

func rollbackImport(c *call) error {
	return onImport(c, func(ref refdata.ImportRef, _ noInput) (refdata.Import, error) {
		return c.service.RollbackImport(c.ctx(), c.actor(), ref)
	})
}

func discardImport(c *call) error {
	return onImport(c, func(ref refdata.ImportRef, _ noInput) (refdata.Import, error) {
		return c.service.DiscardImport(c.ctx(), c.actor(), ref)
	})
}

func importChanges(c *call) error {
	ref, err := c.importRef()
	if err != nil {
		return err
	}
	page, err := c.service.ImportChanges(c.ctx(), ref, c.changeQuery())
	return replyPage(c, "changes", page, err)
}
