package patch

import (
	stdjson "encoding/json"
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
// absent Field out; without that option it is written as null.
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

// MarshalJSON serves encoding/json.
func (f Field[T]) MarshalJSON() ([]byte, error) {
	if f.state != present {
		return []byte("null"), nil
	}
	return stdjson.Marshal(&f.value)
}

// UnmarshalJSON serves encoding/json.
func (f *Field[T]) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == 'n' {
		*f = Null[T]()
		return nil
	}
	*f = Field[T]{state: present}
	return stdjson.Unmarshal(data, &f.value)
}

// MarshalJSONTo serves github.com/go-json-experiment/json and keeps the caller's options.
func (f Field[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if f.state != present {
		return enc.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(enc, &f.value)
}

// UnmarshalJSONFrom serves github.com/go-json-experiment/json and keeps the caller's options.
func (f *Field[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == 'n' {
		*f = Null[T]()
		return dec.SkipValue()
	}
	*f = Field[T]{state: present}
	return json.UnmarshalDecode(dec, &f.value)
}

// anyField is how reflection sees a Field of any T.
type anyField interface {
	unwrap() (reflect.Value, state)
	fieldType() reflect.Type
}

func (f Field[T]) unwrap() (reflect.Value, state) { return reflect.ValueOf(&f.value).Elem(), f.state }

func (Field[T]) fieldType() reflect.Type { return reflect.TypeFor[Field[T]]() }

// asField returns v as a Field. A struct that merely embeds one is not a Field.
func asField(v reflect.Value) (anyField, bool) {
	if v.Kind() != reflect.Struct || !v.CanInterface() {
		return nil, false
	}
	f, ok := reflect.TypeAssert[anyField](v)
	return f, ok && f.fieldType() == v.Type()
}
