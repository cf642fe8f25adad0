package patch

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// typePair is the type of a patch, or of a part of one, and the type that it is merged into.
type typePair struct{ from, to reflect.Type }

var fittingPairs sync.Map // those that have passed checkFit

// checkFit returns an error unless every value of a struct or map of Fields can be merged.
// It looks at types alone, so the first call finds a mistake, whatever the body holds.
func checkFit(pair typePair) error {
	if _, known := fittingPairs.Load(pair); known {
		return nil
	}
	err := fitChecker{}.patch(pair)
	if errors.Is(err, errNoFit) {
		return fmt.Errorf("patch: a %s does not fit a %s", pair.from, pair.to)
	}
	if err == nil {
		fittingPairs.Store(pair, true)
	}
	return err
}

// errNoFit is put into words by the caller that knows the names of the fields.
var errNoFit = errors.New("the types do not fit")

// fitChecker holds the pairs that it has met, since a type may hold itself.
type fitChecker map[typePair]bool

func (seen fitChecker) patch(pair typePair) error {
	if seen[pair] {
		return nil
	}
	seen[pair] = true
	from, to := pair.from, pair.to
	switch {
	case from.Kind() != to.Kind() || isField(to):
		return errNoFit
	case from.Kind() == reflect.Struct:
		return seen.members(pair)
	case !replaces(from.Key(), to.Key()):
		return errNoFit
	default:
		return seen.value(from.Elem(), to.Elem())
	}
}

func (seen fitChecker) members(pair typePair) error {
	for _, m := range shapeOf(pair.from).all {
		target, found := counterpart(pair.to, m)
		plain := !isField(m.typ) && !isPatch(m.typ)
		switch {
		case m.unmerged, plain && !found:
			continue
		case plain:
			return fmt.Errorf(`patch: %s.%s cannot be absent: make it a patch.Field, or tag it patch:"-"`, pair.from, m.goName)
		case !found:
			return fmt.Errorf(`patch: %s has no field for %s.%s: add one, or tag it patch:"-"`, pair.to, pair.from, m.goName)
		}
		for depth := 1; depth < len(target.index); depth++ {
			if outer := pair.to.FieldByIndex(target.index[:depth]); outer.Type.Kind() == reflect.Pointer && !outer.IsExported() {
				return fmt.Errorf("patch: cannot merge into the embedded %s, which is not exported", outer.Type)
			}
		}
		err := seen.value(m.typ, target.typ)
		if errors.Is(err, errNoFit) {
			return fmt.Errorf("patch: %s.%s is a %s, which does not fit %s.%s, a %s",
				pair.from, m.goName, valueType(m.typ), pair.to, target.goName, target.typ)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// value checks a Field, or a nested patch.
func (seen fitChecker) value(from, to reflect.Type) error {
	if isField(from) && from == to {
		return nil
	}
	from = valueType(from)
	if replaces(from, to) {
		return nil
	}
	from, to = indirect(from), indirect(to)
	switch {
	case isPatch(from):
		return seen.patch(typePair{from: from, to: to})
	case replaces(from, to), fitsNullable(from, to):
		return nil
	default:
		return errNoFit
	}
}

// counterpart returns the field of a record's type that a member of a patch goes to.
func counterpart(record reflect.Type, m member) (member, bool) {
	all := shapeOf(record).all
	i := slices.IndexFunc(all, func(c member) bool { return c.goName == m.goName })
	if i < 0 {
		i = slices.IndexFunc(all, func(c member) bool { return c.name == m.name && !c.hidden })
	}
	if i < 0 {
		return member{}, false
	}
	return all[i], true
}

// replaces reports whether a from is stored as it is. Conversions between
// kinds, which can lose digits or turn a number into a character, do not count.
func replaces(from, to reflect.Type) bool {
	return !isPatch(from) && (from.AssignableTo(to) || from.Kind() == to.Kind() && from.ConvertibleTo(to))
}

var patchTypes typeCache[bool]

// isPatch reports whether t, behind any pointers, is merged part by part: it is
// a map of Fields, or a struct that holds Fields at some depth.
func isPatch(t reflect.Type) bool {
	return patchTypes.get(t, func() bool { return holdsFields(t, map[reflect.Type]bool{}) })
}

func holdsFields(t reflect.Type, seen map[reflect.Type]bool) bool {
	t = indirect(t)
	if t.Kind() != reflect.Struct || seen[t] {
		return isMapPatch(t)
	}
	seen[t] = true
	return slices.ContainsFunc(shapeOf(t).all, func(m member) bool { return isField(m.typ) || holdsFields(m.typ, seen) })
}

func isMapPatch(t reflect.Type) bool { return t.Kind() == reflect.Map && isField(t.Elem()) }
