package admin

import (
	"errors"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/listfile"
)

// The file stays in the browser, which sends it once for a preview and again to
// be checked, so the two requests may reach different nodes.

// The hidden values that tell one post of the panel from another.
const (
	sameFileField = "sameFile" // a choice was changed, and the file was not
	fixField      = "fix"      // the mapping behind a button
	exportField   = "isExport" // the file is Acuan's own, and has no columns to choose
)

func (v *visit) withUpload(use func(listfile.File) error) error {
	if v.ownImports {
		if err := v.tenantParses.Acquire(v.ctx, 1); err != nil {
			return err
		}
		defer v.tenantParses.Release(1)
	}
	upload := v.upload()
	file, err := upload.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	return use(listfile.File{Name: upload.Filename, Data: file, Size: upload.Size})
}

// prepareCheck reads the file before the transaction begins, since a large one takes a while.
func prepareCheck(v *visit) (saver, error) {
	form := v.r.PostForm
	mapping, err := chosenMapping(form, v.set.DefaultLocale)
	if err == nil && !form.Has(exportField) {
		err = requireCodeAndLabel(mapping)
	}
	if err != nil {
		return nil, err
	}
	options, err := listfile.Options{Mapping: mapping}.For(v.ctx, v.service, v.set.Key)
	if err != nil {
		return nil, err
	}
	options.Last = listfile.Mapping{} // the panel has shown all that is used
	var list refdata.ImportInput
	err = v.withUpload(func(file listfile.File) (err error) {
		list, err = listfile.Read(v.ctx, file, options)
		return err
	})
	return func(v *visit) (string, error) {
		run, err := v.service.DryRunImport(v.ctx, v.actor(), v.set.Key, list)
		return v.setURL(v.importsPath()+"/view", "id", run.Import.ID.String()), err
	}, err
}

// requireCodeAndLabel keeps the reader from filling in columns that the person has not seen chosen.
func requireCodeAndLabel(m listfile.Mapping) error {
	var faults []refdata.Fault
	if m.Code == "" && len(m.Levels) == 0 {
		faults = append(faults, refdata.Fault{Field: "mapping.code", Problem: "choose the column that holds the codes"})
	}
	if len(m.Label) == 0 && m.BlankLabel != listfile.BlankLabelCode && !m.Partial {
		faults = append(faults, refdata.Fault{Field: "mapping.label", Problem: "choose a column that holds labels"})
	}
	return web.Invalid(faults...)
}

const shownFaults = 200

// showPreview shows a file's first rows and the choices for it, also after a check that was refused.
func showPreview(v *visit) error {
	form := v.r.PostForm
	chosen, _ := chosenMapping(form, v.set.DefaultLocale) // the check reports what is wrong with them
	if fix, err := listfile.ParseMapping([]byte(form.Get(fixField))); err == nil {
		chosen = chosen.With(fix)
	}
	// How one file is read says nothing of the next: a mended one may have another encoding or sheet.
	var reading listfile.Mapping
	if v.refusal != nil || form.Has(sameFileField) {
		reading = readingOnly(chosen)
	}
	page, err := v.preview(reading, chosen)
	switch {
	case errors.Is(err, refdata.ErrInvalid):
		v.refusal = v.explain(err)
		page.M = withReading(chosen, reading)
	case err != nil:
		return err
	case v.refusal != nil:
		page.M = chosen
		page.AsBefore = false
	case page.Sample.Misfit != nil:
		page.offerFix(page.Sample.Fix)
	}
	page.M.Partial = chosen.Partial
	page.M.Overwrite = chosen.Overwrite
	page.Effective = form.Get("effective")
	page.frame = v.frame("Import", v.importsTab())
	if v.refusal != nil {
		page.Faults = v.refusal.Faults[:min(len(v.refusal.Faults), shownFaults)]
		for _, fault := range page.Faults {
			page.offerFix(fault.Fix)
		}
	}
	return v.render("preview", page)
}

func withReading(m, reading listfile.Mapping) listfile.Mapping {
	m.Sheet = reading.Sheet
	m.Encoding = reading.Encoding
	m.HeaderRow = reading.HeaderRow
	return m
}

// preview reads the file's start by the first of these that fits it whole: the choices in
// the form, those of the last check, and those of the last import. Where none does, it
// keeps each choice in the form that fits.
func (v *visit) preview(reading, chosen listfile.Mapping) (page panel, err error) {
	options, err := listfile.Options{Mapping: reading}.For(v.ctx, v.service, v.set.Key)
	if err != nil {
		return page, err
	}
	checked, err := v.lastCheckedMapping()
	if err != nil {
		return page, err
	}
	const fromForm, fromImport = 0, 2
	for i, earlier := range []listfile.Mapping{chosen, checked, options.Last} {
		if i != fromImport && requireCodeAndLabel(earlier) != nil {
			continue
		}
		options.Last = earlier
		options.Mapping.Partial = chosen.Partial && i == fromForm
		err = v.withUpload(func(file listfile.File) (err error) {
			page.Sample, err = listfile.Preview(v.ctx, file, options)
			return err
		})
		if i == fromForm && errors.Is(err, refdata.ErrInvalid) {
			continue // the fault may be in the choices, which are still to be shown
		}
		if err != nil {
			return page, err
		}
		page.M = page.Sample.Mapping
		if page.Sample.Reused || page.Sample.Export {
			page.AsBefore = page.Sample.Reused && i != fromForm
			return page, nil
		}
	}
	page.M = page.M.With(fitting(chosen, page.Sample.Columns))
	if misfit := page.Sample.Misfit; misfit != nil && misfit.Fix == "" && requireCodeAndLabel(page.M) == nil {
		page.Sample.Misfit = nil
	}
	return page, nil
}

// lastCheckedMapping is that of a check which has not been committed, for one who has gone back to mend the file.
func (v *visit) lastCheckedMapping() (listfile.Mapping, error) {
	recent, err := v.service.ListImports(v.ctx, v.set.Key, refdata.Paging{Limit: 1})
	if err != nil || len(recent.Items) == 0 || recent.Items[0].File == nil || recent.Items[0].Status != refdata.ImportValidated {
		return listfile.Mapping{}, err
	}
	m, _ := listfile.ParseMapping([]byte(recent.Items[0].File.Mapping)) // a host may keep one of its own kind
	return m, nil
}
