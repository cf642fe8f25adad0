package patch

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const wrongForm = "does not have the expected form"

// describe puts the error of unmarshalling raw into words for the sender. It
// returns "" if there is no error or the Go type is to blame.
func describe(err error, m member, raw jsontext.Value) string {
	if err == nil {
		return ""
	}
	if !raw.IsValid() {
		return "is not valid UTF-8"
	}
	t := content(m.typ)
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "must be a date and time such as 2026-01-31T09:00:00Z"
	case readsOwnJSON(t), readsOwnText(t) && raw.Kind() == '"':
		return describeOwn(err, raw)
	case m.quoted && raw.Kind() == '"':
		return expectation(t, raw[1:len(raw)-1])
	case m.quoted:
		return "must be a number in quotes"
	default:
		return expectation(t, raw)
	}
}

// describeOwn passes on the words of a type's own unmarshaler, unless they are
// a JSON library's, which speak of Go types.
func describeOwn(err error, raw jsontext.Value) string {
	if e, ok := errors.AsType[*stdjson.UnmarshalTypeError](err); ok {
		if e.Field != "" {
			return wrongForm
		}
		return expectation(e.Type, raw)
	}
	for {
		e, ok := errors.AsType[*json.SemanticError](err)
		switch {
		case !ok:
			return err.Error()
		case e.GoType == nil || readsOwnJSON(e.GoType) || readsOwnText(e.GoType):
			if e.Err == nil {
				return wrongForm
			}
			err = e.Err
		case e.JSONPointer == "":
			return expectation(e.GoType, raw)
		default:
			return wrongForm
		}
	}
}

func expectation(t reflect.Type, raw jsontext.Value) string {
	zero := reflect.Zero(t)
	switch k := t.Kind(); {
	case k == reflect.String, readsOwnText(t):
		return "must be text"
	case k == reflect.Bool:
		return "must be true or false"
	case zero.CanInt():
		return wholeNumber(raw, math.MinInt64>>(64-t.Bits()), math.MaxInt64>>(64-t.Bits()))
	case zero.CanUint():
		return wholeNumber(raw, 0, math.MaxUint64>>(64-t.Bits()))
	case (zero.CanFloat() || isFree(t)) && raw.Kind() == '0':
		return "is too large a number"
	case zero.CanFloat():
		return "must be a number"
	case isBytes(t):
		return "must be text in base64"
	case k == reflect.Slice, k == reflect.Array:
		return "must be a list"
	case k == reflect.Struct, k == reflect.Map:
		return "must be an object"
	default:
		return ""
	}
}

func wholeNumber(raw jsontext.Value, least int64, most uint64) string {
	switch {
	case raw.Kind() != '0':
		return "must be a whole number"
	case bytes.ContainsAny(raw, ".eE"):
		return "must be a whole number, with no decimal point or exponent"
	default:
		return fmt.Sprintf("must be a whole number from %d to %d", least, most)
	}
}

func isBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem() == reflect.TypeFor[byte]()
}
