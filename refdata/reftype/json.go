package reftype

import (
	"encoding/json"
	"strconv"
)

// JSON is the text of a JSON value, such as a code's metadata. It is a string
// so that readers can share it, and it keeps every digit of its numbers. The
// empty JSON is null.
type JSON string

// MarshalJSON implements [json.Marshaler].
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (j *JSON) UnmarshalJSON(text []byte) error {
	*j = JSON(text)
	if *j == "null" {
		*j = ""
	}
	return nil
}

// Decode unmarshals the value into a struct, map or other pointer, as encoding/json does.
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
