package records

import (
	"slices"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// The columns that are no member of a record.
const (
	keyColumn   = "key"   // of a record in a keyed object
	valueColumn = "value" // of a pair, or the text of a record that is an XML element
	firstItem   = "1"     // after the name of a list
	outerPrefix = "../"   // before a column of the record that this one is nested in
)

// layout gives each path of the records a column.
type layout struct {
	table.ColumnSet
	doc                 *document
	chosen              *table.Selection // nil until the columns are chosen
	children            map[string]bool  // the paths of nested records that are rows themselves
	structured, implied map[string]bool
}

// A slot is where the values of one field go.
type slot struct {
	column  int  // or noColumn
	whole   bool // an object or array is wanted as JSON
	repeats bool // as an XML element, it may come again
	members map[string]*slot
	first   *slot            // for the first item of a list
	byName  map[string]*slot // for XML elements that are each a field
}

const noColumn = -1

// recordLayout is where the fields of one collection's records go.
type recordLayout struct {
	*collection
	slot
	keyAt int
	outer *recordLayout

	// As an outer layout, it keeps the cells of the last record that it read.
	filled    table.Row
	filledFor node
}

func newLayout(doc *document, chosen *table.Selection) *layout {
	return &layout{doc: doc, chosen: chosen, children: map[string]bool{}, structured: map[string]bool{}, implied: map[string]bool{}}
}

func (l *layout) ofCollection(c *collection) *recordLayout {
	r := &recordLayout{collection: c, slot: slot{column: noColumn, members: map[string]*slot{}}, keyAt: noColumn}
	if c.form.hasKeys() {
		r.keyAt = l.Add(keyColumn)
	}
	for _, f := range c.fields {
		name := f.key
		switch {
		case f.key == ownText && l.doc.isXML:
			name = valueColumn
		case f.key == keyColumn && c.form == keyed:
			name = join(valueColumn, keyColumn)
		}
		r.members[f.key] = l.ofField(f, name)
	}
	return r
}

// ofOuter offers the fields of the records that the table's own are nested in, other than their lists.
func (l *layout) ofOuter(c *collection) *recordLayout {
	own := len(l.Names)
	r := &recordLayout{collection: c, slot: slot{column: noColumn, members: map[string]*slot{}}, keyAt: noColumn}
	if c.form.hasKeys() {
		r.keyAt = l.Add(outerPrefix + keyColumn)
	}
	for _, f := range c.fields {
		if !f.repeated && len(l.Names) < own+maxInnerKeys {
			r.members[f.key] = l.ofField(f, outerPrefix+f.key)
		}
	}
	for _, name := range l.Names[own:] {
		l.implied[name] = true
	}
	return r
}

func (l *layout) ofField(f *field, name string) *slot {
	if l.children[name] || len(l.Names) > table.MaxColumns {
		return nil
	}
	if len(f.named) > 0 {
		return l.ofNamedFields(f.named, name)
	}
	s := &slot{column: l.Add(name), repeats: f.repeated && l.doc.isXML}
	s.whole = l.chosen != nil && (slices.Contains(l.chosen.All, name) || l.chosen.Sampling && name == f.key)
	hasOwnText := l.doc.isXML && slices.ContainsFunc(f.inner, func(inner *field) bool { return inner.key == ownText })
	if f.repeated || f.isOpaque || len(f.objects) > 0 && !hasOwnText && (!l.doc.isXML || !f.hasText) {
		l.structured[name] = true
	} else if l.doc.isXML {
		s.whole = false // the element is its text, and its attributes have their own columns
	}
	if len(name) > maxPath {
		return s
	}
	holder, prefix := s, name
	if f.repeated {
		prefix = join(name, firstItem)
		s.first = &slot{column: noColumn}
		if f.hasText || hasOwnText {
			s.first.column = l.Add(prefix)
		}
		holder = s.first
	}
	for _, inner := range f.inner {
		if inner.key == ownText && l.doc.isXML {
			table.Put(&holder.members, ownText, &slot{column: holder.column})
		} else {
			table.Put(&holder.members, inner.key, l.ofField(inner, join(prefix, inner.key)))
		}
	}
	return s
}

// ofNamedFields gives <field name="land" key="AD">Andorra</field> the columns field.land and field.land.@key.
func (l *layout) ofNamedFields(named []*field, prefix string) *slot {
	s := &slot{column: noColumn, byName: map[string]*slot{}}
	for _, f := range named {
		s.byName[f.key] = l.ofField(f, join(prefix, f.key))
	}
	return s
}

func (d *document) fillRecord(r *table.Row, record node, l *recordLayout) {
	if l.keyAt != noColumn {
		r.Set(l.keyAt, d.key(record), table.Plain)
	}
	if l.form.hasFields() {
		d.fill(r, record, &l.slot)
	} else {
		d.fill(r, record, l.members[valueColumn])
	}
	if l.outer != nil {
		after, _ := slices.BinarySearch(l.outer.records, record)
		if after == len(l.outer.records) || l.outer.records[after] != record {
			after--
		}
		d.fillOuter(r, l.outer.records[after], l.outer)
	}
}

// fillOuter reads an outer record once for all that are nested in it.
func (d *document) fillOuter(r *table.Row, record node, l *recordLayout) {
	if l.filledFor != record || l.filled.Cells == nil {
		l.filledFor = record
		l.filled = table.Row{Cells: []string{}}
		d.fillRecord(&l.filled, record, l)
	}
	for column, cell := range l.filled.Cells {
		r.Set(column, cell, l.filled.Kind(column))
	}
}

// fill puts a value, and all that is in it, into its columns.
func (d *document) fill(r *table.Row, n node, s *slot) {
	if s == nil {
		return
	}
	if s.byName != nil {
		d.fill(r, n, s.byName[d.memberText(n, nameAttribute)])
		return
	}
	k := d.kind(n)
	switch {
	case s.column == noColumn, k == null:
	case k == opaque:
		r.Set(s.column, d.content(n), table.Structure)
	case k != object && k != array:
		r.Set(s.column, d.content(n), table.Plain)
	case s.whole:
		r.Set(s.column, string(d.appendJSON(nil, n)), table.Structure)
	}
	if item, ok := d.first(n); ok && k == array {
		d.fill(r, item, s.first)
	} else if k != array {
		d.fill(r, n, s.first)
	}
	if k == object && len(s.members) > 0 {
		d.fillMembers(r, n, s)
	}
}

func (d *document) fillMembers(r *table.Row, n node, s *slot) {
	var repeated map[*slot][]node
	for member := range d.members(n) {
		inner := s.members[d.key(member)]
		if inner == nil || !inner.repeats {
			d.fill(r, member, inner)
			continue
		}
		if repeated == nil {
			repeated = map[*slot][]node{}
		}
		repeated[inner] = append(repeated[inner], member)
	}
	for inner, elements := range repeated {
		d.fill(r, elements[0], inner)
		if len(elements) > 1 && inner.whole {
			r.Set(inner.column, string(d.appendArray(nil, elements)), table.Structure)
		}
	}
}
