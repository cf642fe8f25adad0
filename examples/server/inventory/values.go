package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// text is a string that PostgreSQL can store.
type text string

func (t *text) UnmarshalText(data []byte) error {
	if bytes.IndexByte(data, 0) >= 0 {
		return errors.New("must not contain a NUL character")
	}
	*t = text(data)
	return nil
}

// id is a UUID in its one canonical spelling, so that a record has one lock.
// It is empty where the client sent "" or "-".
type id string

func (i *id) UnmarshalText(data []byte) error {
	if len(data) == 0 || string(data) == "-" {
		return nil
	}
	parsed, err := uuid.ParseBytes(data)
	if err != nil {
		return errors.New("must be a UUID")
	}
	*i = id(parsed.String())
	return nil
}

// decimal is an exact number. It stays digits from the request to a numeric
// column, where all arithmetic is done, and is refused rather than rounded.
type decimal string

var decimalForm = regexp.MustCompile(`^(-?(?:0|[1-9]\d{0,14}))(?:(\.\d{0,3}[1-9])0*|\.0+)?$`)

func (d *decimal) UnmarshalJSON(data []byte) error {
	parts := decimalForm.FindStringSubmatch(strings.Trim(string(data), `"`))
	if parts == nil {
		return errors.New("must be a number with at most 15 digits before the point and 4 after it, and no exponent")
	}
	*d = decimal(parts[1] + parts[2])
	if *d == "-0" {
		*d = "0"
	}
	return nil
}

func (d decimal) MarshalJSON() ([]byte, error) { return []byte(d), nil }

// A record is a row, or the part of one that a client sent: an absent field has no entry.
type record map[column]jsontext.Value

func recordOf[F any](fields F) (rec record) {
	_ = json.Unmarshal(encode(fields), &rec) // a struct is an object
	return rec
}

func (rec record) text(c column) string { return unquote(rec[c]) }

// unquote returns a JSON string's text, and "" for any other value.
func unquote(value jsontext.Value) (s string) {
	_ = json.Unmarshal(value, &s)
	return s
}

// setDefault fills a text field that is absent, null or empty.
func (rec record) setDefault(c column, value string) {
	rec[c] = encode(cmp.Or(rec.text(c), value))
}

// members returns those of a JSON object, and nil for anything else.
func members(body []byte) record {
	var rec record
	if json.Unmarshal(body, &rec) != nil {
		return nil
	}
	return rec
}
