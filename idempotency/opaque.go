package idempotency

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
)

var checkedTypes sync.Map // from reflect.Type to error, which is nil for a good type

// checkVisible refuses a type that holds a struct of which encoding/json sees nothing.
// All inputs of such a type would count as the same, and a result would be replayed empty.
func checkVisible[T any]() error {
	t := reflect.TypeFor[T]()
	checked, known := checkedTypes.Load(t)
	if !known {
		if opaque := findOpaque(t, map[reflect.Type]bool{}); opaque != nil {
			checked = fmt.Errorf("idempotency: %s has no exported field, so Do can neither compare nor store it", opaque)
		}
		checkedTypes.Store(t, checked)
	}
	err, _ := checked.(error)
	return err
}

func findOpaque(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return findOpaque(t.Elem(), seen)
	case reflect.Struct:
		visible := t.NumField() == 0
		for _, field := range reflect.VisibleFields(t) {
			if !field.IsExported() {
				continue
			}
			visible = true
			if field.Anonymous || field.Tag.Get("json") == "-" {
				continue
			}
			if opaque := findOpaque(field.Type, seen); opaque != nil {
				return opaque
			}
		}
		if !visible {
			return t
		}
	}
	return nil
}
