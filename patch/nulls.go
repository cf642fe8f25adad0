package patch

import (
	"bytes"
	"reflect"
	"slices"
	"time"
)

// elementOf describes the elements of a list or a map. A null that an element
// cannot hold is refused, because it would be stored as a value that nobody sent.
func elementOf(collection reflect.Type) member {
	return member{typ: collection.Elem(), element: true, notNull: !holdsNull(collection.Elem())}
}

func holdsNull(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		return true
	default:
		return readsOwnJSON(t) && t != reflect.TypeFor[time.Time]() // a Time ignores null
	}
}

// refusesNull reports whether null is a fault in m. A nested patch outside a
// Field would take it for absent, and the sender would believe it cleared.
func (m member) refusesNull() bool {
	return m.notNull || !m.unmerged && !m.element && isPatch(m.typ) && !readsOwnJSON(indirect(m.typ))
}

// mayHaveRefusedNull is a quick test that spares most bodies a second reading.
func mayHaveRefusedNull(body []byte, t reflect.Type) bool {
	return refusesSomeNull(t) && bytes.Contains(body, []byte("null"))
}

// needsNullCheck reports whether a Field of t looks for refused nulls itself when Parse does not.
// A struct of Fields leaves that to its own Fields, and to Merge.
func needsNullCheck(t reflect.Type) bool {
	inner := content(t)
	return refusesSomeNull(inner) && (isCollection(inner) || !isPatch(inner))
}

var nullRefusers typeCache[bool]

// refusesSomeNull reports whether null is a fault anywhere inside t.
func refusesSomeNull(t reflect.Type) bool {
	return nullRefusers.get(t, func() bool { return findNullRefuser(t, map[reflect.Type]bool{}) })
}

func findNullRefuser(t reflect.Type, seen map[reflect.Type]bool) bool {
	t = content(t)
	if seen[t] || readsOwnJSON(t) {
		return false
	}
	seen[t] = true
	refuses := func(m member) bool { return m.refusesNull() || findNullRefuser(m.typ, seen) }
	switch {
	case t.Kind() == reflect.Struct:
		return slices.ContainsFunc(shapeOf(t).members, refuses)
	case isCollection(t):
		return refuses(elementOf(t))
	default:
		return false
	}
}

func isCollection(t reflect.Type) bool {
	return t.Kind() == reflect.Map || (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && !isBytes(t)
}
