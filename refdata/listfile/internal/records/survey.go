package records

import (
	"slices"
	"strings"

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
)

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
			f.arrays = append(f.arrays, item)
		case null:
		default:
			f.hasText = true
			f.strays = append(f.strays, item)
		}
	}
}

// explore looks for collections in a field, and finds the fields below it.
func (s *surveyor) explore(f *field, at place) {
	if len(at.path) > maxPath {
		return
	}
	// The last level of a tree may have one child under each parent.
	f.repeated = f.repeated || s.isXML && f.key == at.key && len(f.objects) > 0
	switch {
	case f.repeated && len(f.objects) > 0:
		records := f.objects
		if len(f.strays) > 0 {
			records = slices.Sorted(slices.Values(slices.Concat(f.objects, f.strays)))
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
	if form == pairs {
		values := &field{key: valueColumn}
		for _, record := range records {
			s.observe(values, record, false)
		}
		c.fields = []*field{values}
	} else {
		fields, ok := s.fieldsOf(records, table.MaxColumns)
		if !ok {
			s.err = table.TooManyColumns(0)
		}
		c.fields = fields
	}
	s.exploreAll(c.fields, at)
}

// keyedRecords returns the members of objects whose keys are data, not the names of fields.
func (s *surveyor) keyedRecords(objects []node, at place) ([]node, form) {
	if s.isXML {
		return nil, listed
	}
	var members []node
	var byKind [array + 1]int
	for _, owner := range objects {
		for member := range s.members(owner) {
			members = append(members, member)
			byKind[s.kind(member)]++
		}
	}
	mostly := func(count int) bool { return 5*count >= 4*len(members) }
	// A few named lists are each a sheet, and a few texts in a record are its fields.
	const severalLists, manyPairs = 4, 20
	var found form
	switch {
	case len(members) < 2:
		return nil, listed
	case 2*byKind[object] > len(members) && s.alike(members):
		found = keyed
	case mostly(byKind[array]) && len(members) >= severalLists && at.outer == nil && s.alike(members):
		found = pairs
	case byKind[object] == 0 && 2*byKind[array] < len(members) && (at.outer == nil || len(members) >= manyPairs && len(objects) > 1):
		found = pairs
	default:
		return nil, listed
	}
	if s.sheetIsAmong(members, at.path) || len(objects) > 1 && !s.keysDiffer(members) {
		return nil, listed
	}
	return members, found
}

// alike reports whether the objects among some values, or the first items of
// the arrays, mostly share a key with the one in the middle.
func (d *document) alike(values []node) bool {
	var objects []node
	for _, n := range values {
		if first, ok := d.first(n); ok && d.kind(n) == array {
			n = first
		}
		if _, filled := d.first(n); filled && d.kind(n) == object {
			objects = append(objects, n)
		}
	}
	if len(objects) == 0 {
		return true
	}
	keys := map[string]bool{}
	for member := range d.members(objects[len(objects)/2]) {
		keys[d.key(member)] = true
	}
	sharing := 0
	for _, n := range objects {
		for member := range d.members(n) {
			if keys[d.key(member)] {
				sharing++
				break
			}
		}
	}
	return 3*sharing >= 2*len(objects)
}

// sheetIsAmong reports whether the sheet asked for is one of the members, or lies inside one.
func (s *surveyor) sheetIsAmong(members []node, path string) bool {
	if s.sheet == "" {
		return false
	}
	asked := table.Fold(s.sheet) + "."
	return slices.ContainsFunc(members, func(member node) bool {
		return strings.HasPrefix(asked, table.Fold(join(path, s.key(member)))+".")
	})
}

// keysDiffer tells subdivisions by their codes from translations by their languages.
func (d *document) keysDiffer(members []node) bool {
	const enough = 10_000
	members = members[:min(len(members), enough)]
	keys := map[string]bool{}
	for _, member := range members {
		keys[d.key(member)] = true
	}
	return 2*len(keys) > len(members)
}
