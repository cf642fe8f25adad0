package patch

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// Merge applies p to dst. An absent Field leaves its counterpart untouched, a
// null one sets it to its zero value, and a value replaces it whole.
//
// The counterpart of a Field[V] is the field of T with the same Go name, else
// the same JSON name. It is a V, a *V, a Field[V] or a type defined on V. Where
// V is another struct of Fields, it is merged into the counterpart in turn.
// Merge passes over fields tagged `patch:"-"` and plain fields that have no
// counterpart.
//
// A null in a field tagged `patch:"notnull"` gives an [*Error]. Any other error
// means that P does not fit T. After an error dst is as it was, and Merge never
// writes through a pointer that dst holds.
func Merge[T, P any](dst *T, p P) error {
	if dst == nil {
		return errors.New("patch: Merge needs a destination, not nil")
	}
	merged := *dst
	to, from := reflect.ValueOf(&merged).Elem(), reflect.Indirect(reflect.ValueOf(p))
	if to.Kind() != reflect.Struct || from.Kind() != reflect.Struct {
		return fmt.Errorf("patch: Merge needs two structs, not %T and %T", merged, p)
	}
	var m merger
	if err := m.merge(to, from, ""); err != nil {
		return err
	}
	if len(m.faults) > 0 {
		return &Error{Faults: m.faults}
	}
	*dst = merged
	return nil
}

type merger struct{ faults []Fault }

func (mg *merger) merge(dst, src reflect.Value, path string) error {
	for _, m := range shapeOf(src.Type()).all {
		from, err := src.FieldByIndexErr(m.index)
		if m.unmerged || err != nil { // behind a nil embedded pointer all is absent
			continue
		}
		target, found := counterpart(dst.Type(), m)
		value, st := from, present
		if f, ok := asField(from); ok {
			value, st = f.unwrap()
		} else if !found {
			continue
		} else if !isPatch(indirect(m.typ)) {
			return fmt.Errorf(`patch: %s.%s cannot be absent: make it a patch.Field, or tag it patch:"-"`, src.Type(), m.goName)
		} else if from.IsZero() {
			st = absent
		}
		if !found {
			return fmt.Errorf(`patch: %s has no field for %s.%s: add one, or tag it patch:"-"`, dst.Type(), src.Type(), m.goName)
		}
		whole := target.typ == m.typ && isField(m.typ)
		if !whole && !fits(value.Type(), target.typ) {
			return fmt.Errorf("patch: %s.%s is a %s, which does not fit %s.%s, a %s",
				src.Type(), m.goName, value.Type(), dst.Type(), target.goName, target.typ)
		}
		if st == absent {
			continue
		}
		if st == null && m.notNull {
			mg.faults = append(mg.faults, Fault{Field: path + m.name, Problem: problemNull})
			continue
		}
		to, err := ownField(dst, target.index)
		switch {
		case err != nil:
			return err
		case whole:
			to.Set(from)
		case st == null:
			to.SetZero()
		default:
			if err := mg.assign(to, value, path+m.name+"."); err != nil {
				return err
			}
		}
	}
	return nil
}

func (mg *merger) assign(to, value reflect.Value, path string) error {
	switch {
	case value.Kind() == reflect.Pointer && value.IsNil():
		to.SetZero()
	case replaces(value.Type(), to.Type()):
		to.Set(value.Convert(to.Type()))
	case value.Kind() == reflect.Pointer:
		return mg.assign(to, value.Elem(), path)
	case to.Kind() == reflect.Pointer:
		return mg.assign(detach(to), value, path)
	default:
		return mg.merge(to, value, path)
	}
	return nil
}

func counterpart(t reflect.Type, m member) (member, bool) {
	all := shapeOf(t).all
	i := slices.IndexFunc(all, func(c member) bool { return c.goName == m.goName })
	if i < 0 {
		i = slices.IndexFunc(all, func(c member) bool { return c.name == m.name && !c.hidden })
	}
	if i < 0 {
		return member{}, false
	}
	return all[i], true
}

// isPatch reports whether t is a struct of Fields, directly or in a struct that it holds.
func isPatch(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(shapeOf(t).all, func(m member) bool {
		return isField(m.typ) || len(m.index) == 1 && isPatch(m.typ)
	})
}

// replaces reports whether a from is stored as it is. Conversions between
// kinds, which can lose digits or turn a number into a character, do not count.
func replaces(from, to reflect.Type) bool {
	return !isPatch(indirect(from)) && (from.AssignableTo(to) || from.Kind() == to.Kind() && from.ConvertibleTo(to))
}

func fits(from, to reflect.Type) bool {
	if replaces(from, to) {
		return true
	}
	from, to = indirect(from), indirect(to)
	return replaces(from, to) || isPatch(from) && to.Kind() == reflect.Struct && !isField(to)
}

// ownField returns a field of v that no other value shares.
func ownField(v reflect.Value, index []int) (reflect.Value, error) {
	for _, i := range index {
		if v.Kind() == reflect.Pointer {
			if !v.CanSet() {
				return v, fmt.Errorf("patch: cannot merge into the embedded %s, which is not exported", v.Type())
			}
			v = detach(v)
		}
		v = v.Field(i)
	}
	return v, nil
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
