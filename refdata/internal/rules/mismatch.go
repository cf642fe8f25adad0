package rules

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/acuan/acuan/refdata/reftype"
)

// mismatchesOf lists the causes at the leaves of a validator's error, in plain words.
func mismatchesOf(e *jsonschema.ValidationError) reftype.Mismatches {
	var list reftype.Mismatches
	eachKey := func(keys []string, problem string) reftype.Mismatches {
		for _, key := range keys {
			list = append(list, reftype.Mismatch{Path: append(slices.Clip(e.InstanceLocation), key), Problem: problem})
		}
		return list
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return eachKey(k.Missing, "is required")
	case *kind.AdditionalProperties:
		return eachKey(k.Properties, "is not a key that the schema allows")
	case *kind.AnyOf, *kind.OneOf:
		return reftype.Mismatches{{Path: e.InstanceLocation, Problem: "does not have one of the forms that are allowed"}}
	}
	if len(e.Causes) == 0 {
		return reftype.Mismatches{{Path: e.InstanceLocation, Problem: problemOf(e.ErrorKind)}}
	}
	for _, cause := range e.Causes {
		list = append(list, mismatchesOf(cause)...)
	}
	slices.SortStableFunc(list, func(a, b reftype.Mismatch) int { return slices.Compare(a.Path, b.Path) })
	return list
}

var typeNames = map[string]string{
	"string": "text", "number": "a number", "integer": "a whole number", "boolean": "true or false",
	"array": "a list", "object": "an object", "null": "null",
}

func problemOf(k jsonschema.ErrorKind) string {
	number := func(r *big.Rat) float64 {
		value, _ := r.Float64()
		return value
	}
	switch k := k.(type) {
	case *kind.Type:
		names := make([]string, len(k.Want))
		for i, want := range k.Want {
			names[i] = typeNames[want]
		}
		return "must be " + strings.Join(names, " or ")
	case *kind.Minimum:
		return fmt.Sprint("must be at least ", number(k.Want))
	case *kind.Maximum:
		return fmt.Sprint("must be at most ", number(k.Want))
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	}
	return strings.TrimPrefix(k.LocalizedString(message.NewPrinter(language.English)), "value ")
}
