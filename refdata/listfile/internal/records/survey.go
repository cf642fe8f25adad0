package records

import (
	"slices"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// A collection is the records at one path of a document.
type collection struct {
	path    string
	records []node      // in the document's order
	outer   *collection // whose records these are nested in, if any
	form    form
	fields  []*field
}

type form int

const (
	listed form = iota // items of an array, or repeated elements
	keyed              // members of an object
	pairs              // members of an object that are no objects themselves
	grid               // arrays in an array, which are rows of cells
	values             // items of an array, or repeated elements, that are only text
)

func (f form) hasKeys() bool   { return f == keyed || f == pairs }
func (f form) hasFields() bool { return f == listed || f == keyed }

// A field is one key of the objects at one path.
type field struct {
	key     string
	objects []node // its values that are objects, and those in its arrays
	arrays  []node // the arrays in its arrays
	strays  []node // the other items of its arrays, or its XML elements of bare text
	firsts  []node // its first item in each object where that is an object

	repeated bool // an array, or an element that comes twice
	hasText  bool // somewhere it is text, or has text of its own
	isOpaque bool
	owner    node // the object in which it was last seen

	named []*field // where its XML elements are each a field, as in <field name="code">
	inner []*field // of its objects, or of the first where it repeats
}

// maxInnerKeys bounds the keys of a nested object that become columns. One with
// more is keyed by data, and is only a column as a whole.
const maxInnerKeys = 1000

// surveyor finds the collections of a document.
type surveyor struct {
	*document
	sheet string // the one that will be asked for
	found []*collection
}

// place is where in a document some objects are.
type place struct {
	path  string
	outer *collection
	key   string // of the nearest repeated element
}

// maxPath bounds a path, which is repeated in the name of all that is below it.
const maxPath = 255

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// fieldsOf groups the members of objects by key, and gives up past most keys.
func (d *document) fieldsOf(objects []node, most int) (fields []*field, ok bool) {
	byKey := map[string]*field{}
	for _, owner := range objects {
		if d.kind(owner) != object {
			continue
		}
		for member := range d.members(owner) {
			f := byKey[d.key(member)]
			if f == nil {
				if len(fields) == most {
					return nil, false
				}
				f = &field{key: d.key(member), owner: -1}
				byKey[f.key] = f
				fields = append(fields, f)
			}
			d.observe(f, member, f.owner == owner)
			f.owner = owner
		}
	}
	return fields, true
}

// observe adds one value to its field. again says that its object has had one before.
func (d *document) observe(f *field, n node, again bool) {
	f.repeated = f.repeated || again
	switch d.kind(n) {
	case null:
	case opaque:
		f.isOpaque = true
	case object:
		f.objects = append(f.objects, n)
		if !again {
			f.firsts = append(f.firsts, n)
		}
	case array:
		f.repeated = true
		d.observeItems(f, n)
	default:
		f.hasText = true
		if d.isXML && d.content(n) != "" {
			f.strays = append(f.strays, n)
		}
	}
}

func (d *document) observeItems(f *field, list node) {
	first, _ := d.first(list)
	for item := range d.members(list) {
		switch d.kind(item) {
		case object:
			f.objects = append(f.objects, item)
			if item == first {
				f.firsts = append(f.firsts, item)
			}
		case array:
			if d.holdsOnlyObjects(item) {
				f.objects = slices.AppendSeq(f.objects, d.members(item)) // a page of records
			} else {
				f.arrays = append(f.arrays, item)
			}
		case null:
		default:
			f.hasText = true
			f.strays = append(f.strays, item)
		}
	}
}

func (d *document) holdsOnlyObjects(list node) bool {
	for item := range d.members(list) {
		if d.kind(item) != object {
			return false
		}
	}
	_, filled := d.first(list)
	return filled
}

// explore looks for collections in a field, and finds the fields below it.
func (s *surveyor) explore(f *field, at place) {
	if len(at.path) > maxPath {
		return
	}
	// The last level of a tree may have one child under each parent.
	f.repeated = f.repeated || s.isXML && f.key == at.key && len(f.objects) > 0
	f.repeated = f.repeated || at.outer == nil && len(f.objects) == 1 && s.isTopOfTree(f.objects[0])
	f.named = s.namedFields(f, at)
	switch {
	case len(f.named) > 0:
	case f.repeated && at.outer == nil && len(f.strays)+len(f.arrays) == 0 && s.areKeyedItems(f.objects):
		s.exploreObjects(f, at)
	case f.repeated && len(f.objects) > 0:
		records := f.objects
		if len(f.strays)+len(f.arrays) > 0 {
			records = slices.Sorted(slices.Values(slices.Concat(f.objects, f.strays, f.arrays)))
		}
		at.key = f.key
		s.collect(records, listed, at)
		f.inner, _ = s.fieldsOf(f.firsts, maxInnerKeys)
		s.flatten(f.inner)
	case len(f.arrays) > 0 && at.outer == nil:
		s.found = append(s.found, &collection{path: at.path, records: f.arrays, form: grid})
	case len(f.objects) > 0:
		s.exploreObjects(f, at)
	}
}

func (s *surveyor) exploreObjects(f *field, at place) {
	members, form := s.keyedRecords(f.objects, at)
	if len(members) > 0 {
		s.collect(members, form, at)
		if form == keyed || at.outer == nil {
			return
		}
	}
	most := maxInnerKeys
	if at.outer == nil {
		most = table.MaxColumns
	}
	f.inner, _ = s.fieldsOf(f.objects, most)
	s.exploreAll(f.inner, at)
}

func (s *surveyor) exploreAll(fields []*field, at place) {
	for _, f := range fields {
		if len(f.objects)+len(f.arrays) > 0 {
			s.explore(f, place{path: join(at.path, f.key), outer: at.outer, key: at.key})
		}
	}
}

// flatten finds the fields of nested objects, and looks into no list.
func (s *surveyor) flatten(fields []*field) {
	for _, f := range fields {
		if !f.repeated && len(f.objects) > 0 {
			f.inner, _ = s.fieldsOf(f.objects, maxInnerKeys)
			s.flatten(f.inner)
		}
	}
}

func (s *surveyor) collect(records []node, form form, at place) {
	if len(s.found) == table.MaxSheets {
		s.err = table.TooLarge(0, "has more than %d collections of records", table.MaxSheets)
		return
	}
	c := &collection{path: at.path, records: records, outer: at.outer, form: form}
	s.found = append(s.found, c)
	at.outer = c
	if !form.hasFields() {
		only := &field{key: valueColumn}
		for _, record := range records {
			s.observe(only, record, false)
		}
		c.fields = []*field{only}
	} else {
		fields, ok := s.fieldsOf(records, table.MaxColumns)
		if !ok {
			s.err = table.TooManyColumns(0)
		}
		c.fields = fields
	}
	s.exploreAll(c.fields, at)
}
