package listfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// plan is a table, its header and the mapping to read it by.
type plan struct {
	table
	header  header
	mapping Mapping // in the file's spelling
	guessed Mapping // what of it rests on plain headers alone
	misfit  error   // why the table cannot be read so
}

// headerDepth is how many filled rows may stand above a header.
const headerDepth = 50

// choose finds the first table and header that the mapping fits. Where there
// is none, it returns the likeliest, with a misfit.
func choose(tables []table, opts Options) (plan, error) {
	tables, err := candidates(tables, opts)
	if err != nil {
		return plan{}, err
	}
	var best plan
	for i, t := range tables {
		p, err := planTable(t, opts)
		if i == 0 && err != nil {
			return plan{}, err
		}
		if err == nil && p.misfit == nil {
			return p, nil
		}
		if err == nil && (i == 0 || !t.delimited && p.likelihood(opts) > best.likelihood(opts)) {
			best = p
		}
	}
	return best, nil
}

// candidates are the tables to try: the one asked for, else the last import's first.
func candidates(tables []table, opts Options) ([]table, error) {
	named := func(sheet string) int {
		if i := slices.IndexFunc(tables, func(t table) bool { return t.sheet == sheet }); i >= 0 {
			return i
		}
		return slices.IndexFunc(tables, func(t table) bool { return fold(t.sheet) == fold(sheet) })
	}
	sheets := sheetNames(tables)
	if asked := opts.Mapping.Sheet; asked != "" && len(sheets) > 0 {
		i := named(asked)
		if i < 0 {
			return nil, refuse(0, "mapping.sheet", "there is no sheet %.80q; the file has %s", asked, quoted(sheets))
		}
		return tables[i : i+1], nil
	}
	var ordered []table
	last := named(opts.Last.Sheet)
	if opts.Last.Sheet != "" && last >= 0 {
		ordered = append(ordered, tables[last])
	}
	for _, t := range tables {
		if !t.hidden {
			ordered = append(ordered, t)
		}
	}
	if len(ordered) == 0 {
		return nil, refuse(0, wholeFile, "has no visible sheet; name one with --sheet")
	}
	return ordered, nil
}

func sheetNames(tables []table) (names []string) {
	for _, t := range tables {
		if t.sheet != "" {
			names = append(names, t.sheet)
		}
	}
	return names
}

// planTable looks for the header among the first rows, below any title.
func planTable(t table, opts Options) (plan, error) {
	if t.columns != nil {
		return planHeader(t, newHeader(0, t.columns), opts), nil
	}
	best := plan{table: t, misfit: refuse(0, wholeFile, "is empty")}
	tried := 0
	for r, err := range t.rows {
		if err != nil {
			return plan{}, err
		}
		if r.isBlank() {
			continue
		}
		p := planHeader(t, newHeader(r.number, r.cells), opts)
		if p.misfit == nil {
			return p, nil
		}
		if p.likelihood(opts) > best.likelihood(opts) {
			best = p
		}
		if tried++; tried > headerDepth {
			break
		}
	}
	return best, nil
}

// likelihood ranks rows as headers: by the wanted columns that they name, then
// by being wider than a title. Of equals, the first wins.
func (p plan) likelihood(opts Options) int {
	const wideEnough = 3
	width := min(p.header.filled(), wideEnough)
	if width < 2 {
		return width
	}
	found := len(opts.Mapping.columns()) - len(p.header.lacking(opts.Mapping))
	return found*(wideEnough+1) + width
}

// planHeader settles the mapping: the given columns, else our export's, else
// the last import's, else what the file itself says.
func planHeader(t table, h header, opts Options) plan {
	p := plan{table: t, header: h}
	p.export = t.export || h.first(codeColumn) != "" && h.first(metadataColumn) != ""
	own := h.plain(opts.DefaultLocale, t.nested)
	if t.own != nil {
		own = t.own(opts.DefaultLocale)
	}

	m := opts.Mapping
	reuse := len(m.columns()) == 0 && !p.export && opts.Last.isComplete() && len(h.lacking(opts.Last)) == 0
	if reuse {
		m = opts.Last
		m.Encoding = opts.Mapping.Encoding // a publisher's move to UTF-8 would otherwise garble the text unseen
		m.Duplicates = cmp.Or(opts.Mapping.Duplicates, m.Duplicates)
		m.DateOrder = cmp.Or(opts.Mapping.DateOrder, m.DateOrder)
		p.note("The columns are mapped as in the last import.")
	}
	m.Sheet = t.sheet
	p.misfit = h.check(m)
	m = m.renamed(func(name string) string { return cmp.Or(h.first(name), name) })

	if len(m.Label) == 0 && len(own.Label) == 0 {
		own.Label, own.Description = own.Description, nil // a list of code and description
	}
	p.mapping = m.completedBy(own)
	switch {
	case m.isComplete() && (!reuse || t.own == nil):
		used := m.uses()
		if unread := slices.DeleteFunc(p.mapping.columns(), func(name string) bool { return used[name] }); len(unread) > 0 {
			p.note("Not read, since the mapping does not name them: %s.", quoted(unread))
		}
		p.mapping = m
	case p.export:
		// An export is edited by hand, and a misspelt column would otherwise go unseen.
		if unread := p.unread(); len(unread) > 0 {
			p.note("Not read: %s.", quoted(unread))
		}
	default:
		if m.Parent == "" {
			p.guessed.Parent = p.mapping.Parent
		}
		if m.Deprecated == "" {
			p.guessed.Deprecated = p.mapping.Deprecated
		}
	}
	p.misfit = cmp.Or(p.misfit, h.check(p.mapping), h.checkComplete(p.mapping))
	return p
}

// unread lists the named columns that are not mapped, nor part of one that is.
func (p plan) unread() []string {
	read := p.mapping.uses()
	return slices.DeleteFunc(slices.Clone(p.header.names), func(name string) bool {
		outer, _, _ := strings.Cut(name, ".")
		return name == "" || read[name] || p.nested[outer] && read[outer]
	})
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(slices.Clip(p.notes), fmt.Sprintf(format, args...))
}

// check makes sure that each mapped name means one column.
func (h header) check(m Mapping) error {
	if lacking := h.lacking(m); len(lacking) > 0 {
		return refuse(0, "mapping", "there is no column %s; the columns found are %s", quoted(lacking), quoted(h.names))
	}
	for _, name := range m.columns() {
		if found := h.matches(name); len(found) > 1 {
			return refuse(h.row, name, "columns %d and %d both have this name; rename one", found[0]+1, found[1]+1)
		}
	}
	return nil
}

func (h header) checkComplete(m Mapping) error {
	var needed []string
	if m.Code == "" {
		needed = append(needed, "the codes (--code COLUMN)")
	}
	if len(m.Label) == 0 {
		needed = append(needed, "the labels (--label LOCALE=COLUMN)")
	}
	if len(needed) == 0 {
		return nil
	}
	return refuse(0, "mapping", "say which column holds %s; the columns found are %s", strings.Join(needed, " and which "), quoted(h.names))
}
