package listfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// plan is a table, its header and the mapping to read it by.
type plan struct {
	table.Table
	header        header
	lastHeaderRow int  // the data starts below it
	sample        head // the first rows of data, where the header is a row

	mapping Mapping        // in the file's spelling
	guessed Mapping        // what of it rests on plain headers alone
	misfit  *refdata.Fault // why the table cannot be read so
	reused  bool           // the mapping is the last import's
	export  bool

	defaultLocale string
	schema        refdata.JSON
	zone          *time.Location
}

// choose finds the first table and header that the mapping fits. Where there
// is none, it returns the likeliest, with a misfit.
func choose(tables []table.Table, opts Options) (plan, error) {
	tables, err := candidates(tables, opts)
	if err != nil {
		return plan{}, err
	}
	var best plan
	for i, t := range tables {
		p, err := planTable(t, opts)
		switch {
		case err != nil && i == 0:
			return plan{}, err
		case err != nil:
		case p.misfit == nil && (i == 0 || p.reused || p.namesFound(opts) > best.namesFound(opts) || 2*p.Size >= best.Rank):
			return p, nil // plain headers alone do not choose a small collection over a large one
		case p.misfit == nil:
		case i == 0, t.Separator == 0 && p.isLikelier(best, opts):
			best = p
		}
	}
	return best, nil
}

// isLikelier ranks tables that do not fit: by the wanted columns that they have, then by their own rank.
func (p plan) isLikelier(other plan, opts Options) bool {
	const wideEnough = 3
	return cmp.Or(
		cmp.Compare(p.namesFound(opts), other.namesFound(opts)),
		cmp.Compare(p.Rank, other.Rank),
		cmp.Compare(min(len(p.header.byKey), wideEnough), min(len(other.header.byKey), wideEnough)),
	) > 0
}

func (p plan) namesFound(opts Options) int {
	return len(p.header.named(opts.Mapping)) - len(p.header.lacking(opts.Mapping))
}

// candidates are the tables to try: the one asked for, else the last import's first.
func candidates(tables []table.Table, opts Options) ([]table.Table, error) {
	if asked, sheets := opts.Mapping.Sheet, sheetNames(tables); asked != "" && len(sheets) > 0 {
		i := sheetNamed(tables, asked)
		if i < 0 {
			return nil, table.Refuse(0, "mapping.sheet", "there is no sheet %.80q; the file has %s", asked, table.Quoted(sheets))
		}
		return tables[i : i+1], nil
	}
	var ordered []table.Table
	if last := sheetNamed(tables, opts.Last.Sheet); opts.Last.Sheet != "" && last >= 0 {
		ordered = append(ordered, tables[last])
	}
	for _, t := range tables {
		if !t.Hidden {
			ordered = append(ordered, t)
		}
	}
	if len(ordered) == 0 {
		return nil, table.Refusal(*mappingFault(0, Mapping{Sheet: tables[0].Sheet}, "the file has no visible sheet; name the one to read"))
	}
	return ordered, nil
}

// sheetNamed finds a sheet by its name or, failing that, the end of its path.
func sheetNamed(tables []table.Table, name string) int {
	for _, matches := range []func(table.Table) bool{
		func(t table.Table) bool { return t.Sheet == name },
		func(t table.Table) bool { return table.Fold(t.Sheet) == table.Fold(name) },
		func(t table.Table) bool { return strings.HasSuffix(table.Fold(t.Sheet), "."+table.Fold(name)) },
	} {
		if i := slices.IndexFunc(tables, matches); i >= 0 {
			return i
		}
	}
	return -1
}

// sheetNames has "" for the records at the top of a file that has named ones too.
func sheetNames(tables []table.Table) (names []string) {
	if !slices.ContainsFunc(tables, func(t table.Table) bool { return t.Sheet != "" }) {
		return nil
	}
	for _, t := range tables {
		names = append(names, t.Sheet)
	}
	return names
}

func planTable(t table.Table, opts Options) (plan, error) {
	if t.Columns == nil {
		return planRows(t, opts)
	}
	p := planHeader(t, newHeader(0, t.Columns), opts)
	if t.Select == nil {
		return p, nil
	}
	// The last mapping may name a column that only nested records have.
	if !p.reused && !opts.Mapping.namesColumns() && opts.Last.hasCode() {
		selected := t.Select(p.header.selection(opts.Last, opts.sampling))
		if again := planHeader(selected, newHeader(0, selected.Columns), opts); again.reused {
			return again, nil
		}
	}
	selected := t.Select(p.header.selection(p.mapping, opts.sampling))
	return planHeader(selected, newHeader(0, selected.Columns), opts), nil
}

func (h header) selection(m Mapping, sampling bool) table.Selection {
	return table.Selection{
		Code: sortedKeys(h.used(Mapping{Code: m.Code})), Labels: sortedKeys(h.used(Mapping{Label: m.Label})), All: sortedKeys(h.used(m)),
		Sampling: sampling,
	}
}

// planHeader settles the mapping: the given columns, else our export's, else
// the last import's, else what the file itself says.
func planHeader(t table.Table, h header, opts Options) plan {
	p := plan{Table: t, header: h, defaultLocale: opts.DefaultLocale, schema: opts.Schema, zone: cmp.Or(opts.zone, time.UTC)}
	p.export = t.Export || h.first(codeColumn) != "" && h.first(metadataColumn) != ""
	m := opts.Mapping
	if !m.namesColumns() && !p.export && opts.Last.hasCode() {
		m = p.reuse(opts.Last, m)
	}
	m.Sheet = t.Sheet
	m = h.respelled(m)

	own := ownMapping(t, h, opts.DefaultLocale)
	if m.isPartialFields() && !m.hasCode() {
		m.Code = own.Code
	}
	if len(m.Label) == 0 && len(own.Label) == 0 {
		own.Label, own.Description = own.Description, nil // a list of code and description
	}
	read := m
	read.Where = nil // a column that chooses rows may say more about them
	used := h.used(read)
	p.mapping = m.completedBy(own, func(name string) bool { return used[h.parseCondition(name).name] })
	isDeclared := t.Declared != nil && t.Select == nil // by genericode or FHIR
	switch {
	case p.reused && !isDeclared, !p.reused && m.isComplete():
		p.noteLeftOut(m)
		p.mapping = m
	case p.export:
		// An export is edited by hand, and a misspelt column would otherwise go unseen.
		if unread := p.unreadColumns(); len(unread) > 0 {
			p.note("Not read: %s.", table.Quoted(unread))
		}
	case p.reused:
		p.mapping = p.withDeclaredOnly(m)
	case !isDeclared || !t.Declared(opts.DefaultLocale).Complete:
		p.guessed = guessedPart(p.mapping, m)
	}
	p.misfit = cmp.Or(h.check(m), h.check(p.mapping), p.checkComplete())
	return p
}

// reuse returns the last import's mapping under the given settings, if the file has its columns.
func (p *plan) reuse(last, given Mapping) Mapping {
	if lacking := p.header.lacking(last); len(lacking) > 0 {
		p.note("The last import's mapping is not used, since there is no column %s.", table.Quoted(lacking))
		return given
	}
	p.reused = true
	p.note("The columns are mapped as in the last import.")
	last.Encoding = "" // a publisher's move to UTF-8 would otherwise garble the text unseen
	last.HeaderRow = nil
	last.ParentByPrefix = last.ParentByPrefix && !given.Partial
	return last.With(given)
}

// withDeclaredOnly adds to the last mapping what the format declares, such as a
// new language, and nothing that a header only suggests.
func (p plan) withDeclaredOnly(last Mapping) Mapping {
	if p.Declared(p.defaultLocale).Complete {
		return p.mapping
	}
	last.Label, last.Description = p.mapping.Label, p.mapping.Description
	return last
}

// guessedPart is the columns of all that were not given, and whose values must bear their header out.
func guessedPart(all, given Mapping) (guessed Mapping) {
	if given.Parent == "" && !given.Partial { // whose parents need not be in the file
		guessed.Parent = all.Parent
	}
	if given.ParentKey == "" {
		guessed.ParentKey = all.ParentKey
	}
	if given.Deprecated == "" {
		guessed.Deprecated = all.Deprecated
	}
	if given.Heading == "" {
		guessed.Heading = all.Heading
	}
	return guessed
}

// noteLeftOut names the plain headers that a whole mapping does not read.
func (p *plan) noteLeftOut(whole Mapping) {
	used := p.header.used(whole)
	plain := p.mapping
	plain.ParentKey = whole.ParentKey
	left := slices.DeleteFunc(p.header.named(plain), func(name string) bool { return used[cmp.Or(p.header.first(name), name)] })
	if len(left) > 0 {
		p.note("Not read, since the mapping does not name them: %s.", table.Quoted(left))
	}
}

// unreadColumns lists the columns that are not mapped. Of a nested object
// with no mapped member it names only the object.
func (p plan) unreadColumns() (unread []string) {
	used := p.header.used(p.mapping)
	holdsUsed := map[string]bool{}
	for name := range used {
		for _, outer := range p.outerColumns(name) {
			holdsUsed[outer] = true
		}
	}
	for _, name := range p.header.names {
		covered := slices.ContainsFunc(p.outerColumns(name), func(outer string) bool { return used[outer] || !holdsUsed[outer] })
		if name != "" && !used[name] && !holdsUsed[name] && !covered && !p.Implied[name] && !slices.Contains(p.UnreadLists, p.pathOf(name)) {
			unread = append(unread, name)
		}
	}
	return unread
}

// outerColumns lists the objects and arrays that a column is inside of.
func (p plan) outerColumns(name string) (outer []string) {
	for i := range len(name) {
		if name[i] == '.' && p.Structured[name[:i]] {
			outer = append(outer, name[:i])
		}
	}
	return outer
}

// pathOf is the name of a column as a sheet.
func (p plan) pathOf(column string) string { return strings.TrimPrefix(p.Sheet+"."+column, ".") }

func (p *plan) note(format string, args ...any) {
	p.Notes = append(slices.Clip(p.Notes), fmt.Sprintf(format, args...))
}

func (p plan) checkComplete() *refdata.Fault {
	if p.mapping.Partial && p.mapping.ParentByPrefix {
		return &refdata.Fault{Field: "mapping.parentByPrefix", Problem: "needs the whole list, which a partial import does not have"}
	}
	var needed []string
	if !p.mapping.hasCode() {
		needed = append(needed, "the codes")
	}
	if len(p.mapping.Label) == 0 && p.mapping.BlankLabel != BlankLabelCode && !p.mapping.isPartialFields() {
		needed = append(needed, "the labels")
	}
	if p.mapping.ParentKey != "" && p.mapping.Parent == "" {
		needed = append(needed, "the parents")
	}
	if len(needed) == 0 {
		return nil
	}
	return mappingFault(0, Mapping{}, "say which column holds %s; the columns found are %s", strings.Join(needed, " and which "), table.Quoted(p.header.names))
}

// isByPosition reports whether the mapping names no column by a header's words.
func (p plan) isByPosition() bool {
	names := p.header.named(p.mapping)
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		_, ok := position(name)
		return !ok
	})
}

// codePlace is where the codes are, or those of the first level, in a plan that fits.
func (p plan) codePlace() int {
	if len(p.mapping.Levels) > 0 {
		return p.header.column(p.mapping.Levels[0]).place()
	}
	return p.header.column(p.mapping.Code).place()
}

// labelLocale is the default locale if it is mapped, or else the first that is.
func (p plan) labelLocale() string {
	if locales := sortedKeys(p.mapping.Label); len(locales) > 0 && p.mapping.Label[p.defaultLocale] == "" {
		return locales[0]
	}
	return p.defaultLocale
}

func (p plan) labelPlace() int { return p.header.column(p.mapping.Label[p.labelLocale()]).place() }
