package patch

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// member is a struct field, or an element of a list or map, as JSON sees it.
type member struct {
	name     string
	goName   string
	index    []int
	typ      reflect.Type
	element  bool // of a list or map
	tagged   bool // the name comes from a json tag
	hidden   bool // json:"-"
	quoted   bool // json:",string"
	anyCase  bool // json:",case:ignore"
	catchAll bool // an embedded map, which takes every other key
	notNull  bool // patch:"notnull"
	unmerged bool // patch:"-"
}

// shape is what Parse and Merge need to know of a struct type.
type shape struct {
	members []member // what JSON reads, in the order of declaration
	all     []member // those and the fields hidden from JSON, shallowest first
}

// typeCache remembers what has been worked out about each type.
type typeCache[V any] struct{ known sync.Map }

func (c *typeCache[V]) get(t reflect.Type, compute func() V) V {
	if v, ok := c.known.Load(t); ok {
		return v.(V)
	}
	v := compute()
	c.known.Store(t, v)
	return v
}

var shapes typeCache[*shape]

func shapeOf(t reflect.Type) *shape {
	return shapes.get(t, func() *shape {
		all := collectMembers(t, nil, nil)
		s := &shape{all: slices.Clone(all)}
		slices.SortStableFunc(s.all, func(a, b member) int { return len(a.index) - len(b.index) })
		for _, m := range all {
			if !m.hidden && !slices.ContainsFunc(all, m.yieldsTo) {
				s.members = append(s.members, m)
			}
		}
		return s
	})
}

// yieldsTo applies JSON's rule for two fields of one name: the shallower wins,
// then the tagged one, and a tie removes both.
func (m member) yieldsTo(other member) bool {
	if other.hidden || other.name != m.name || slices.Equal(other.index, m.index) {
		return false
	}
	if len(other.index) != len(m.index) {
		return len(other.index) < len(m.index)
	}
	return other.tagged || !m.tagged
}

func collectMembers(t reflect.Type, index []int, outer []reflect.Type) []member {
	if slices.Contains(outer, t) {
		return nil
	}
	var members []member
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		options := strings.Split(tag, ",")
		name, options := options[0], options[1:]
		at := slices.Concat(index, f.Index)
		embedded := f.Anonymous && name == "" || slices.Contains(options, "embed")
		if inner := indirect(f.Type); embedded && inner.Kind() == reflect.Struct {
			members = append(members, collectMembers(inner, at, append(outer, t))...)
			continue
		}
		if !f.IsExported() {
			continue
		}
		m := member{
			name: f.Name, goName: f.Name, index: at, typ: f.Type,
			hidden:   tag == "-",
			quoted:   slices.Contains(options, "string"),
			anyCase:  slices.Contains(options, "case:ignore"),
			catchAll: embedded,
		}
		if name != "" && !m.hidden {
			m.name, m.tagged = name, true
		}
		own := strings.Split(f.Tag.Get("patch"), ",")
		m.notNull = slices.Contains(own, "notnull")
		m.unmerged = slices.Contains(own, "-")
		members = append(members, m)
	}
	return members
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// lookup finds the member that takes a key.
func (s *shape) lookup(key string) (member, bool) {
	for _, m := range s.members {
		if m.name == key && !m.catchAll {
			return m, true
		}
	}
	for _, m := range s.members {
		if m.anyCase && strings.EqualFold(withoutSeparators.Replace(m.name), withoutSeparators.Replace(key)) {
			return m, true
		}
	}
	for _, m := range s.members {
		if m.catchAll {
			if t := indirect(m.typ); t.Kind() == reflect.Map {
				element := elementOf(t)
				element.name = key
				return element, true
			}
			return member{name: key, typ: freeType}, true
		}
	}
	return member{}, false
}

var (
	textType  = reflect.TypeFor[encoding.TextUnmarshaler]()
	jsonTypes = []reflect.Type{reflect.TypeFor[json.Unmarshaler](), reflect.TypeFor[json.UnmarshalerFrom]()}
)

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// content returns the type that JSON is read into, behind pointers and Fields.
func content(t reflect.Type) reflect.Type {
	t = indirect(t)
	for isField(t) {
		t = indirect(valueType(t))
	}
	return t
}

func readsOwnJSON(t reflect.Type) bool {
	return slices.ContainsFunc(jsonTypes, reflect.PointerTo(t).Implements)
}

func readsOwnText(t reflect.Type) bool { return reflect.PointerTo(t).Implements(textType) }

// KnownPatchFields returns the keys that Parse accepts at the top of a P, in
// the order of declaration. It returns nil if P is not a struct.
func KnownPatchFields[P any]() []string {
	t := indirect(reflect.TypeFor[P]())
	if t.Kind() != reflect.Struct {
		return nil
	}
	var names []string
	for _, m := range shapeOf(t).members {
		if !m.catchAll {
			names = append(names, m.name)
		}
	}
	return names
}
