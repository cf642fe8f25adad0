package records

import (
	"slices"
	"strings"
)

// This file finds the records that do not stand in a list of records.

// collectLoneElement finds the record of an XML list of one: the last element with several fields.
func (s *surveyor) collectLoneElement(f *field, path string) {
	for _, inner := range slices.Backward(f.inner) {
		if len(s.found) == 0 {
			s.collectLoneElement(inner, join(path, inner.key))
		}
	}
	if len(s.found) == 0 && len(f.inner) > 1 {
		s.collect(f.objects, listed, place{path: path})
	}
}

// collectValues finds lists of bare values, such as ["AD", "AE"], in a document without records.
func (s *surveyor) collectValues(f *field, path string) {
	if f.repeated && len(f.objects) == 0 && len(f.strays) > 0 {
		s.collect(f.strays, values, place{path: path})
	}
	for _, inner := range f.inner {
		s.collectValues(inner, join(path, inner.key))
	}
}

// collectListsOfOne finds the XML elements that come once and have the fields of
// a collection's records. They would otherwise be passed over without a word.
func (s *surveyor) collectListsOfOne(f *field, path string, like *collection) {
	for _, inner := range f.inner {
		if f.repeated || inner.repeated || len(inner.objects) == 0 {
			continue
		}
		at := place{path: join(path, inner.key)}
		switch {
		case at.path == like.path:
		case shareKeys(like.fields, inner.inner) && !strings.HasPrefix(like.path, at.path+".") && !s.holdsList(inner.objects[0]):
			s.collect(inner.objects, listed, at)
		default:
			s.collectListsOfOne(inner, at.path, like)
		}
	}
}

// shareKeys reports whether two kinds of record have two fields in common, as a code and a label.
func shareKeys(some, others []*field) bool {
	const compared = 30
	shared := 0
	for _, f := range some[:min(len(some), compared)] {
		isSame := func(other *field) bool { return other.key == f.key }
		if f.hasText && slices.ContainsFunc(others[:min(len(others), compared)], isSame) {
			shared++
		}
	}
	return shared > 1
}

// isTopOfTree tells the one record at the top of a tree from a wrapper around a list:
// it has the fields of the records below it, and holds them as they hold their own.
func (d *document) isTopOfTree(top node) bool {
	own, _ := d.fieldsOf([]node{top}, maxInnerKeys)
	if !shareKeys(own, own) {
		return false // as most wrappers, which have no fields of their own
	}
	for _, f := range own {
		children := f.objects
		if d.isXML && f.key != d.key(top) {
			children = d.membersNamed(f.objects, d.key(top)) // as in <node><children><node>
		}
		if len(children) == 0 || !d.isXML && !f.repeated {
			continue
		}
		const enough = 1000
		children = children[:min(len(children), enough)]
		theirs, _ := d.fieldsOf(children, maxInnerKeys)
		if shareKeys(own, theirs) && (d.isXML || f.key == "children" || len(d.membersNamed(children, f.key)) > 0) {
			return true
		}
	}
	return false
}

func (d *document) membersNamed(objects []node, key string) (found []node) {
	for _, owner := range objects {
		for member := range d.members(owner) {
			if d.key(member) == key {
				found = append(found, member)
			}
		}
	}
	return found
}
