package admin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/listfile"
)

// The file stays in the browser, which sends it once for a preview and again to
// be checked, so the two requests may reach different nodes.

type previewPage struct {
	frame
	FileName string
	Sample   listfile.Sample
	// AsLast says that the columns are those of the set's last import.
	AsLast bool
	Code   columnPick
	Keyed  []keyedPicks
	Others []columnPick
	// Faults are the first of the refusal's.
	Faults []refdata.Fault
}

// A columnPick is a choice among the file's columns.
type columnPick struct {
	Name, Title string
	Key         string // a locale or a metadata key
	Chosen      string
	Columns     []string
}

// keyedPicks are the columns of one kind, of which a file may have many.
type keyedPicks struct {
	Title, KeyTitle string
	Picks           []columnPick
}

type singleColumn struct {
	name, title string
	column      *string
}

func singleColumns(m *listfile.Mapping) []singleColumn {
	return []singleColumn{
		{"code", "Code", &m.Code}, {"parent", "Parent", &m.Parent},
		{"validFrom", "Valid from", &m.ValidFrom}, {"validTo", "Valid until", &m.ValidTo}, {"sortOrder", "Sort order", &m.SortOrder},
		{"deprecated", "Deprecated", &m.Deprecated}, {"metadata", "Metadata as JSON", &m.Metadata},
	}
}

type keyedColumn struct {
	name, title, keyTitle string
	columns               *map[string]string
}

func keyedColumns(m *listfile.Mapping) []keyedColumn {
	return []keyedColumn{
		{"label", "Labels", "Language", &m.Label}, {"description", "Descriptions", "Language", &m.Description},
		{"meta", "Metadata", "Key", &m.Meta},
	}
}

// readingOptions are the settings that decide which columns a file has.
func readingOptions(form url.Values) listfile.Mapping {
	return listfile.Mapping{
		Sheet: form.Get("sheet"), Encoding: strings.TrimSpace(form.Get("encoding")),
		Duplicates: refdata.Duplicates(form.Get("duplicates")), DateOrder: listfile.DateOrder(form.Get("dateOrder")),
	}
}

func chosenMapping(form url.Values, defaultLocale string) (listfile.Mapping, error) {
	m := readingOptions(form)
	var faults []refdata.Fault
	for _, single := range singleColumns(&m) {
		*single.column = form.Get(single.name)
	}
	for _, keyed := range keyedColumns(&m) {
		keys := form[keyed.name+"Key"]
		chosen := map[string]string{}
		for i, column := range form[keyed.name] {
			if column == "" || i >= len(keys) {
				continue
			}
			fallback := defaultLocale
			if keyed.columns == &m.Meta {
				fallback = column
			}
			key := cmp.Or(strings.TrimSpace(keys[i]), fallback)
			if other, taken := chosen[key]; taken && other != column {
				faults = append(faults, refdata.Fault{Field: keyed.title, Problem: fmt.Sprintf("%.80q is given two columns, %.80q and %.80q", key, other, column)})
				continue
			}
			chosen[key], *keyed.columns = column, chosen
		}
	}
	// Without both, the reader would fill in columns that the person has not seen chosen.
	if m.Code == "" {
		faults = append(faults, refdata.Fault{Field: "Code", Problem: "choose the column that holds the codes"})
	}
	if len(m.Label) == 0 {
		faults = append(faults, refdata.Fault{Field: "Labels", Problem: "choose a column that holds labels"})
	}
	return m, web.Invalid(faults...)
}

func (v *visit) withUpload(use func(listfile.File) error) error {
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
	mapping, err := chosenMapping(v.r.PostForm, v.set.DefaultLocale)
	if err != nil {
		return nil, err
	}
	options, err := listfile.Options{Mapping: mapping}.For(v.ctx, v.service, v.set.Key)
	if err != nil {
		return nil, err
	}
	var list refdata.ImportInput
	err = v.withUpload(func(file listfile.File) (err error) {
		list, err = listfile.Read(v.ctx, file, options)
		return err
	})
	return func(v *visit) (string, error) {
		run, err := v.service.DryRunImport(v.ctx, v.actor(), v.set.Key, list)
		return v.setURL("/imports/view", "id", run.Import.ID.String()), err
	}, err
}

const shownFaults = 200

// showPreview shows a file's first rows and its columns. What was chosen for a
// file of this name is kept, so that mending the file does not lose it.
func showPreview(v *visit) error {
	page := previewPage{FileName: v.upload().Filename}
	form := v.r.PostForm
	if form.Get("chosenFor") != page.FileName {
		form = nil
	}
	opts, err := listfile.Options{Mapping: readingOptions(form)}.For(v.ctx, v.service, v.set.Key)
	if err != nil {
		return err
	}
	chosen, unfit := chosenMapping(form, v.set.DefaultLocale)
	err = v.withUpload(func(file listfile.File) (err error) {
		if unfit == nil {
			page.Sample, err = listfile.Preview(v.ctx, file, listfile.Options{Mapping: chosen, DefaultLocale: opts.DefaultLocale})
			if err == nil && page.Sample.Problem == "" {
				return nil
			}
		}
		page.Sample, err = listfile.Preview(v.ctx, file, opts)
		return err
	})
	switch {
	case errors.Is(err, refdata.ErrInvalid):
		page.Sample.Mapping = opts.Mapping
		v.refusal = v.explain(err)
	case err != nil:
		return err
	case v.refusal != nil:
		page.Sample.Mapping = chosen
		page.Sample.Problem = ""
	default:
		page.AsLast = opts.Last.Code != "" && reflect.DeepEqual(withoutOptions(opts.Last), withoutOptions(page.Sample.Mapping))
	}
	page.frame = v.frame("Import", "/imports")
	if v.refusal != nil {
		page.Faults = v.refusal.Faults[:min(len(v.refusal.Faults), shownFaults)]
	}
	page.offerColumns()
	return v.render("preview", page)
}

func withoutOptions(m listfile.Mapping) listfile.Mapping {
	m.Sheet = ""
	m.Encoding = ""
	m.Duplicates = ""
	m.DateOrder = ""
	return m
}

func (p *previewPage) offerColumns() {
	columns := slices.DeleteFunc(slices.Clone(p.Sample.Columns), func(name string) bool { return name == "" })
	m := p.Sample.Mapping
	for _, single := range singleColumns(&m) {
		p.Others = append(p.Others, columnPick{Name: single.name, Title: single.title, Chosen: *single.column, Columns: columns})
	}
	p.Code = p.Others[0]
	p.Others = p.Others[1:]
	for _, keyed := range keyedColumns(&m) {
		group := keyedPicks{Title: keyed.title, KeyTitle: keyed.keyTitle}
		keys := slices.Sorted(maps.Keys(*keyed.columns))
		switch {
		case len(keys) > 0:
		case keyed.columns == &m.Meta:
			keys = []string{""}
		default:
			keys = []string{p.Set.DefaultLocale}
		}
		for _, key := range keys {
			group.Picks = append(group.Picks, columnPick{keyed.name, keyed.title, key, (*keyed.columns)[key], columns})
		}
		p.Keyed = append(p.Keyed, group)
	}
}
