package records

import (
	"cmp"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// tables makes a table of each collection, the largest first. A collection
// counts those nested in it, so that a tree is tried from its top.
func (d *document) tables(sheet string) ([]table.Table, error) {
	s := &surveyor{document: d, sheet: sheet}
	top := &field{key: d.key(root)}
	d.observe(top, root, false)
	s.explore(top, place{})
	if len(s.found) == 0 && d.isXML {
		s.collectLoneElement(top, "")
	}
	if len(s.found) > 0 && d.isXML {
		largest := slices.MaxFunc(s.found, func(a, b *collection) int { return cmp.Compare(len(a.records), len(b.records)) })
		s.collectListsOfOne(top, "", largest)
	}
	s.found = slices.DeleteFunc(s.found, func(c *collection) bool { return len(c.fields) == 0 && c.form == listed })
	if !slices.ContainsFunc(s.found, func(c *collection) bool { return c.form != pairs || c.weight() > 0 }) {
		s.collectValues(top, "")
	}
	if d.err != nil {
		return nil, d.err
	}
	if len(s.found) == 0 {
		return nil, table.Refuse(0, table.WholeFile, "holds no array of records, no object of them by key, and no repeated element")
	}
	weights := map[*collection]int{}
	for _, c := range s.found {
		for holder := c; holder != nil; holder = holder.outer {
			weights[holder] += c.weight()
		}
	}
	slices.SortStableFunc(s.found, func(a, b *collection) int { return cmp.Compare(weights[b], weights[a]) })

	var tables []table.Table
	for _, c := range s.found {
		tables = append(tables, s.table(c))
	}
	return tables, nil
}

// weight is less for what may be a document's heading, or a field of a record.
func (c *collection) weight() int {
	if c.form == pairs || c.form == keyed && c.outer != nil {
		return len(c.records) / 4
	}
	return len(c.records)
}

// rank counts a tree's records at every level for its top. Other nested records
// count half, since they may be only a field that sometimes repeats.
func (s *surveyor) rank(c *collection) int {
	rank := c.weight()
	for _, inner := range s.found {
		if inner.isInside(c) && shareKeys(c.fields, inner.fields) {
			rank += inner.weight()
		}
	}
	if c.outer != nil {
		return rank / 2
	}
	return rank
}

func (s *surveyor) table(c *collection) table.Table {
	if c.form == grid {
		return table.Table{Sheet: c.path, Size: c.weight(), Rank: c.weight(), Verbatim: true, UnreadLists: s.unread(c), Rows: func(yield func(table.Row, error) bool) {
			s.gridRows(c, yield)
		}}
	}
	t := s.tableOf([]*collection{c}, nil)
	t.Select = func(chosen table.Selection) table.Table { return s.tableOf(s.treeOf(c, chosen), &chosen) }
	return t
}

// treeOf returns c and the collections nested in it that have its code column
// and a label. One that is mapped as a column is that, and no children.
func (s *surveyor) treeOf(c *collection, chosen table.Selection) []*collection {
	tree := []*collection{c}
	if len(chosen.Code) == 0 || s.export || s.countColumns(c, chosen.Code) < len(chosen.Code) {
		return tree
	}
	for _, inner := range s.found {
		if !inner.isInside(c) || inner.form == grid {
			continue
		}
		path := strings.TrimPrefix(inner.path[len(c.path):], ".")
		mapped := slices.ContainsFunc(chosen.All, func(name string) bool { return strings.HasPrefix(path+".", name+".") })
		hasLabel := len(chosen.Labels) == 0 || s.countColumns(inner, chosen.Labels) > 0
		if !mapped && hasLabel && s.countColumns(inner, chosen.Code) == len(chosen.Code) {
			tree = append(tree, inner)
		}
	}
	return tree
}

// countColumns says how many of the names are columns of a collection's own records.
func (s *surveyor) countColumns(c *collection, names []string) (count int) {
	l := newLayout(s.document, nil)
	l.ofCollection(c)
	for _, name := range names {
		if _, ok := l.Index[name]; ok {
			count++
		}
	}
	return count
}

func (c *collection) isInside(outer *collection) bool {
	return c.outer != nil && (c.outer == outer || c.outer.isInside(outer))
}

// tableOf reads the collections as one, each record under the one that it is nested in.
func (s *surveyor) tableOf(tree []*collection, chosen *table.Selection) table.Table {
	top := tree[0]
	l := newLayout(s.document, chosen)
	for _, c := range tree[1:] {
		l.children[strings.TrimPrefix(c.path[len(c.outer.path):], ".")] = true
	}
	var records []*recordLayout
	size := 0
	for _, c := range tree {
		records = append(records, l.ofCollection(c))
		size += len(c.records)
	}
	if top.outer != nil {
		records[0].outer = l.ofOuter(top.outer)
	}
	t := table.Table{
		Sheet: top.path, Size: top.weight(), Columns: l.Names, Structured: l.structured, Implied: l.implied,
		Nested: len(tree) > 1, Rank: s.rank(top), UnreadLists: s.unread(tree...), Locale: s.locale, Export: s.export, Verbatim: true,
	}
	if top.form == keyed && !slices.ContainsFunc(l.Names, func(name string) bool { return strings.Contains(table.Fold(name), "code") }) {
		t.Declared = func(string) table.Declaration { return table.Declaration{Key: keyColumn} }
	}
	t.Rows = func(yield func(table.Row, error) bool) {
		switch {
		case len(l.Names) > table.MaxColumns:
			yield(table.Row{}, table.TooManyColumns(0))
		case size > refdata.MaxImportEntries:
			yield(table.Row{}, table.TooManyRows())
		case size*len(l.Names) > table.MaxCells:
			yield(table.Row{}, table.TooLarge(0, "has too many different keys for so many records"))
		default:
			s.rows(records, yield)
		}
	}
	return t
}

// unread names the collections other than these, but not each one inside them.
func (s *surveyor) unread(read ...*collection) (paths []string) {
	for _, c := range s.found {
		isOutermost := c.outer == nil || slices.Contains(read, c.outer) || read[0].isInside(c.outer)
		isRecords := c.form != pairs || c.weight() > 0
		if isOutermost && isRecords && !slices.Contains(read, c) && !read[0].isInside(c) && !s.export {
			paths = append(paths, c.path)
		}
	}
	return paths
}

func (d *document) rows(layouts []*recordLayout, yield func(table.Row, error) bool) {
	type record struct {
		node   node
		layout *recordLayout
	}
	var records []record
	for _, l := range layouts {
		records = slices.Grow(records, len(l.records))
		for _, n := range l.records {
			records = append(records, record{n, l})
		}
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.node, b.node) })

	var r table.Row
	var open []node // the records that the next one may be nested in
	for _, next := range records {
		for len(open) > 0 && d.at(open[len(open)-1]).end <= next.node {
			open = open[:len(open)-1]
		}
		r.Reset()
		r.Number++
		r.Depth = len(open)
		open = append(open, next.node)
		r.Remark = next.layout.form.hasFields() && d.kind(next.node) != object
		if r.Remark && next.layout.form == listed {
			yield(table.Row{}, table.Refuse(r.Number, table.WholeFile, "this item of the array is not a record"))
			return
		}
		d.fillRecord(&r, next.node, next.layout)
		if !yield(r, nil) {
			return
		}
	}
}

func (d *document) gridRows(c *collection, yield func(table.Row, error) bool) {
	var r table.Row
	for _, record := range c.records {
		r.Reset()
		r.Number++
		column := 0
		for cell := range d.members(record) {
			if column == table.MaxColumns {
				yield(table.Row{}, table.TooManyColumns(r.Number))
				return
			}
			d.fill(&r, cell, &slot{column: column, whole: true})
			column++
		}
		if !yield(r, nil) {
			return
		}
	}
}
