package refdata

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON is the text of a JSON value, such as a code's metadata. It is a string
// so that readers can share it, and it keeps every digit of its numbers. The
// empty JSON is null.
type JSON string

const emptyObject JSON = "{}"

// MarshalJSON implements [json.Marshaler].
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (j *JSON) UnmarshalJSON(text []byte) error {
	if *j = JSON(text); *j == "null" {
		*j = ""
	}
	return nil
}

// Decode unmarshals the value into a struct, map or other pointer.
func (j JSON) Decode(into any) error {
	text, _ := j.MarshalJSON()
	return json.Unmarshal(text, into)
}

func wordOrNull(word string) []byte {
	if word == "" {
		return []byte("null")
	}
	return strconv.AppendQuote(make([]byte, 0, len(word)+2), word)
}

// members splits a checked object by key.
func (j JSON) members() map[string]jsontext.Value {
	members := map[string]jsontext.Value{}
	_ = json.Unmarshal([]byte(j), &members) // checked before it was kept
	return members
}

func objectOf(members map[string]jsontext.Value) JSON {
	text, _ := json.Marshal(members) // the members came from checked objects
	value := jsontext.Value(text)
	_ = value.Format(jsontext.ReorderRawObjects(true))
	return JSON(value)
}

// canonicalObject checks an object from outside and returns it compact and
// with sorted keys, so that equal values are equal strings.
func canonicalObject(j JSON, maxDepth int) (JSON, error) {
	if j == "" || j == emptyObject {
		return emptyObject, nil
	}
	value := jsontext.Value(j)
	if value.Kind() != '{' {
		return "", errors.New("must be a JSON object")
	}
	if err := checkTokens(value, maxDepth); err != nil {
		return "", err
	}
	if err := value.Format(jsontext.ReorderRawObjects(true)); err != nil {
		return "", errors.New("must be one JSON object")
	}
	return JSON(value), nil
}

func checkTokens(value jsontext.Value, maxDepth int) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	escapesNUL := bytes.Contains(value, []byte(`\u0000`))
	for {
		token, err := dec.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, jsontext.ErrDuplicateName):
			return errors.New("repeats a key")
		case err != nil:
			return errors.New("is not valid JSON")
		case dec.StackDepth() > maxDepth:
			return fmt.Errorf("must be nested at most %d deep", maxDepth)
		case token.Kind() == '0' && !modestNumber(token.String()):
			return fmt.Errorf("has the number %.20s…, past %d digits or an exponent of %d", token.String(), maxDigits, maxExponent)
		case token.Kind() == '"' && escapesNUL && !storable(token.String()):
			return errors.New("must not hold NUL characters")
		}
	}
}

// A schema check computes with exact fractions, whose cost grows with these.
const (
	maxDigits   = 400
	maxExponent = 400
)

func modestNumber(literal string) bool {
	mark := strings.IndexAny(literal, "eE")
	if mark < 0 {
		return len(literal) <= maxDigits
	}
	exponent, err := strconv.Atoi(literal[mark+1:])
	return err == nil && mark <= maxDigits && -maxExponent <= exponent && exponent <= maxExponent
}
