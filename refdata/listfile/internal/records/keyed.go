package records

import (
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// This file tells objects whose keys are data from records, whose keys name their fields.

// keyedRecords returns the members of objects whose keys are data, not the names of fields.
func (s *surveyor) keyedRecords(objects []node, at place) ([]node, form) {
	if s.isXML {
		return s.keyedElements(objects, at), keyed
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

// areKeyedItems tells a list such as [{"AD": "Andorra"}, {"AE": "Emirates"}].
func (d *document) areKeyedItems(items []node) bool {
	var members []node
	for _, item := range items {
		member, ok := d.first(item)
		if d.isXML || !ok || d.at(member).end != d.at(item).end || d.kind(member) == array {
			return false
		}
		members = append(members, member)
	}
	return len(members) > 1 && d.keysDiffer(members)
}

// nameAttribute makes an XML element one field of a record, as in <field name="code">AD</field>.
const nameAttribute = "@name"

// namedFields groups such elements by their names, which are few, and the same from record to record.
func (s *surveyor) namedFields(f *field, at place) (named []*field) {
	const most = 100
	if !s.isXML || !f.repeated || at.outer == nil || len(f.strays) > 0 {
		return nil
	}
	withText := 0
	lastRecord := map[string]int{}
	for _, element := range f.objects {
		name := s.memberText(element, nameAttribute)
		if name == "" || len(named) > most {
			return nil
		}
		i := slices.IndexFunc(named, func(other *field) bool { return other.key == name })
		if i < 0 {
			i = len(named)
			named = append(named, &field{key: name})
		}
		// Two of one name in a record would share a cell.
		record, isFirst := slices.BinarySearch(f.firsts, element)
		if isFirst {
			record++
		}
		if lastRecord[name] == record && len(named[i].objects) > 0 {
			return nil
		}
		lastRecord[name] = record
		named[i].objects = append(named[i].objects, element)
		if s.memberText(element, ownText) != "" {
			withText++
		}
	}
	if 2*len(named) > len(f.objects) || 2*withText < len(f.objects) {
		return nil
	}
	s.flatten(named)
	for _, one := range named {
		one.inner = slices.DeleteFunc(one.inner, func(inner *field) bool { return inner.key == nameAttribute })
	}
	return named
}

func (d *document) memberText(owner node, key string) string {
	for member := range d.members(owner) {
		if d.key(member) == key && d.kind(member) == text {
			return d.content(member)
		}
	}
	return ""
}

// keyedElements returns the children of an XML element that are records, each under a name of its own.
func (s *surveyor) keyedElements(objects []node, at place) (records []node) {
	if len(objects) > 1 || at.outer != nil {
		return nil
	}
	names := map[string]bool{}
	for member := range s.members(objects[0]) {
		if s.kind(member) != object {
			continue
		}
		// An element that holds a list is a sheet, as in <old><item/><item/></old>.
		if names[s.key(member)] || !s.hasText(member) {
			return nil
		}
		names[s.key(member)] = true
		records = append(records, member)
	}
	if len(records) < 2 || !s.alike(records) || slices.ContainsFunc(records, s.holdsList) {
		return nil
	}
	return records
}

// hasText reports whether an object has a member that is text.
func (d *document) hasText(n node) bool {
	for member := range d.members(n) {
		if d.kind(member) == text {
			return true
		}
	}
	return false
}

// holdsList reports whether an XML element has two children of one name that are objects.
func (d *document) holdsList(n node) bool {
	fields, _ := d.fieldsOf([]node{n}, maxInnerKeys)
	return slices.ContainsFunc(fields, func(f *field) bool { return len(f.objects) > 1 })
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
