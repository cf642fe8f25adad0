package patch

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type state uint8

const (
	absent state = iota
	null
	present
)

// Field is one member of a JSON object: absent, null or a value. The zero
// Field is absent. Tag it `json:",omitzero"` so that marshalling leaves an
// absent Field out; without that option an absent Field is an error.
type Field[T any] struct {
	value T
	state state
}

// Value returns a Field that holds v.
func Value[T any](v T) Field[T] { return Field[T]{value: v, state: present} }

// Null returns a Field that is null.
func Null[T any]() Field[T] { return Field[T]{state: null} }

// IsAbsent reports whether the member was left out.
func (f Field[T]) IsAbsent() bool { return f.state == absent }

// IsNull reports whether the member was given as null.
func (f Field[T]) IsNull() bool { return f.state == null }

// Get returns the value and true, or the zero T and false if f is absent or null.
func (f Field[T]) Get() (T, bool) { return f.value, f.state == present }

// IsZero is IsAbsent under the name that the omitzero option looks for.
func (f Field[T]) IsZero() bool { return f.IsAbsent() }

// ValidatorValue shows f to go-playground/validator, and so to gin's binding, as
// a *T that is nil unless f has a value. Begin the rules with omitempty, and
// they apply to just the values that were sent.
func (f Field[T]) ValidatorValue() any {
	if f.state != present {
		return (*T)(nil)
	}
	return &f.value
}

var errAbsentJSON = errors.New(`patch: an absent Field has no JSON form, as null would clear the field; tag it json:",omitzero"`)

// MarshalJSON serves encoding/json.
func (f Field[T]) MarshalJSON() ([]byte, error) {
	switch f.state {
	case absent:
		return nil, errAbsentJSON
	case null:
		return []byte("null"), nil
	default:
		return stdjson.Marshal(&f.value)
	}
}

// UnmarshalJSON serves encoding/json.
func (f *Field[T]) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == 'n' {
		*f = Null[T]()
		return nil
	}
	*f = Field[T]{state: present}
	if err := stdjson.Unmarshal(data, &f.value); err != nil {
		return err
	}
	if path, found := f.findRefusedNull(data); found {
		// To an error of this type encoding/json adds the name of f.
		return &stdjson.UnmarshalTypeError{Value: "null", Type: reflect.TypeFor[T](), Field: path}
	}
	return nil
}

// MarshalJSONTo serves github.com/go-json-experiment/json and keeps the caller's options.
func (f Field[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch f.state {
	case absent:
		return errAbsentJSON
	case null:
		return enc.WriteToken(jsontext.Null)
	default:
		return json.MarshalEncode(enc, &f.value)
	}
}

// UnmarshalJSONFrom serves github.com/go-json-experiment/json and keeps the caller's options.
func (f *Field[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == 'n' {
		*f = Null[T]()
		return dec.SkipValue()
	}
	*f = Field[T]{state: present}
	if isParsing(dec) || !needsNullCheck(reflect.TypeFor[T]()) {
		return json.UnmarshalDecode(dec, &f.value)
	}
	data, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if path, found := f.findRefusedNull(data); found {
		return fmt.Errorf("%s: %s", path, problemNull)
	}
	return json.Unmarshal(data, &f.value, dec.Options())
}

// findRefusedNull returns the path of a null that a list or map in f cannot hold.
// It is for bodies that a JSON library reads without Parse.
func (*Field[T]) findRefusedNull(data []byte) (path string, found bool) {
	t := reflect.TypeFor[T]()
	if !needsNullCheck(t) || !mayHaveRefusedNull(data, t) {
		return "", false
	}
	for _, fault := range findFaults(data, t, nil) {
		if fault.Problem == problemNull {
			return fault.Field, true
		}
	}
	return "", false
}

// anyField is how reflection sees a Field of any T.
type anyField interface {
	unwrap() (reflect.Value, state)
	fieldType() reflect.Type
}

func (f Field[T]) unwrap() (reflect.Value, state) { return reflect.ValueOf(&f.value).Elem(), f.state }

func (Field[T]) fieldType() reflect.Type { return reflect.TypeFor[Field[T]]() }

var fieldTypes typeCache[bool]

// isField reports whether t is a Field. A struct that merely embeds one is not.
func isField(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && fieldTypes.get(t, func() bool {
		f, ok := reflect.TypeAssert[anyField](reflect.Zero(t))
		return ok && f.fieldType() == t
	})
}

// valueType returns the T of a Field[T], and any other type as it is.
func valueType(t reflect.Type) reflect.Type {
	if isField(t) {
		return t.Field(0).Type
	}
	return t
}

// unwrap returns what a Field holds. A nested patch outside a Field is absent if it is zero.
func unwrap(v reflect.Value) (reflect.Value, state) {
	switch {
	case isField(v.Type()):
		return v.Interface().(anyField).unwrap()
	case v.IsZero():
		return v, absent
	default:
		return v, present
	}
}
