package patch

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Merge applies p to dst. An absent Field leaves its counterpart untouched, a
// null one sets it to its zero value, and a value replaces it whole.
//
// The counterpart of a Field[V] is the field of T with the same Go name, else
// the same JSON name. It is a V, a *V, a Field[V], a type defined on V, or a
// nullable SQL type such as sql.NullString or pgtype.Text. Where V is another
// struct of Fields, it is merged into the counterpart in turn. A map of Fields
// is merged by key, and null removes the key. Merge passes over fields tagged
// `patch:"-"` and plain fields that have no counterpart.
//
// A null in a field tagged `patch:"notnull"`, or text that an SQL type refuses,
// gives an [*Error]. Any other error means that P does not fit T, whatever p
// holds. After an error dst is as it was, and Merge never writes through a
// pointer or into a map that dst holds.
func Merge[T, P any](dst *T, p P) error {
	if dst == nil {
		return errors.New("patch: Merge needs a destination, not nil")
	}
	merged := *dst
	to := reflect.ValueOf(&merged).Elem()
	from := reflect.Indirect(reflect.ValueOf(p))
	structs := to.Kind() == reflect.Struct && from.Kind() == reflect.Struct
	byKey := to.Kind() == reflect.Map && from.IsValid() && isMapPatch(from.Type())
	if !structs && !byKey {
		return fmt.Errorf("patch: Merge needs two structs, or a map and a map of Fields, not %T and %T", merged, p)
	}
	if err := checkFit(typePair{from: from.Type(), to: to.Type()}); err != nil {
		return err
	}
	var m merger
	m.merge(to, from, "")
	if len(m.faults) > 0 {
		return &Error{Faults: m.faults}
	}
	*dst = merged
	return nil
}

// merger applies a patch whose type has passed checkFit.
type merger struct{ faults []Fault }

// merge applies a struct or a map of Fields.
func (mg *merger) merge(dst, src reflect.Value, path string) {
	if src.Kind() == reflect.Map {
		mg.mergeMap(dst, src, path)
	} else {
		mg.mergeStruct(dst, src, path)
	}
}

func (mg *merger) mergeStruct(dst, src reflect.Value, path string) {
	for _, m := range shapeOf(src.Type()).all {
		target, found := counterpart(dst.Type(), m)
		from, err := src.FieldByIndexErr(m.index)
		if m.unmerged || !found || err != nil { // behind a nil embedded pointer all is absent
			continue
		}
		value, state := unwrap(from)
		switch {
		case state == absent:
		case state == null && m.notNull:
			mg.faults = append(mg.faults, Fault{Field: joinPath(path, m.name), Problem: problemNull})
		case isField(m.typ) && m.typ == target.typ:
			ownField(dst, target.index).Set(from)
		case state == null:
			ownField(dst, target.index).SetZero()
		default:
			mg.assign(ownField(dst, target.index), value, joinPath(path, m.name))
		}
	}
}

func (mg *merger) mergeMap(dst, src reflect.Value, path string) {
	merged := reflect.MakeMapWithSize(dst.Type(), dst.Len())
	for key, value := range dst.Seq2() {
		merged.SetMapIndex(key, value)
	}
	firstFault := len(mg.faults)
	for key, from := range src.Seq2() {
		key = key.Convert(dst.Type().Key())
		value, state := unwrap(from)
		switch {
		case state == absent:
		case state == null:
			merged.SetMapIndex(key, reflect.Value{})
		case from.Type() == dst.Type().Elem():
			merged.SetMapIndex(key, from)
		default:
			element := reflect.New(dst.Type().Elem()).Elem()
			if old := merged.MapIndex(key); old.IsValid() {
				element.Set(old)
			}
			object, isObject := value.Interface().(map[string]any)
			if isObject && value.Type() == anyType && element.Type() == anyType {
				element.Set(reflect.ValueOf(mergeObject(element.Interface(), object)))
			} else {
				mg.assign(element, value, joinPath(path, showKey(fmt.Sprint(key))))
			}
			merged.SetMapIndex(key, element)
		}
	}
	// A map has no order, and the same body must get the same answer.
	slices.SortStableFunc(mg.faults[firstFault:], func(a, b Fault) int { return strings.Compare(a.Field, b.Field) })
	dst.Set(merged)
}

var anyType = reflect.TypeFor[any]()

// mergeObject is the merge of RFC 7396, for JSON that has no Go type.
func mergeObject(target any, changes map[string]any) map[string]any {
	old, _ := target.(map[string]any) // anything else counts as an empty object
	merged := make(map[string]any, len(old))
	maps.Copy(merged, old)
	for key, change := range changes {
		switch change := change.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			merged[key] = mergeObject(merged[key], change)
		default:
			merged[key] = change
		}
	}
	return merged
}

func (mg *merger) assign(to, value reflect.Value, path string) {
	switch {
	case value.Kind() == reflect.Pointer && value.IsNil():
		to.SetZero()
	case replaces(value.Type(), to.Type()):
		to.Set(value.Convert(to.Type()))
	case value.Kind() == reflect.Pointer:
		mg.assign(to, value.Elem(), path)
	case to.Kind() == reflect.Pointer:
		mg.assign(detach(to), value, path)
	case fitsNullable(value.Type(), to.Type()):
		if !setNullable(to, value) {
			mg.faults = append(mg.faults, Fault{Field: path, Problem: wrongForm})
		}
	default:
		mg.merge(to, value, path)
	}
}

func joinPath(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// ownField returns a field of v that no other value shares.
func ownField(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v.Kind() == reflect.Pointer {
			v = detach(v)
		}
		v = v.Field(i)
	}
	return v
}

// detach points ptr at a copy of what it pointed at, and returns the copy.
func detach(ptr reflect.Value) reflect.Value {
	own := reflect.New(ptr.Type().Elem())
	if !ptr.IsNil() {
		own.Elem().Set(ptr.Elem())
	}
	ptr.Set(own)
	return own.Elem()
}
