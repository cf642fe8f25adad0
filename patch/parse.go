package patch

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

const (
	// MaxDepth is how deeply objects and lists may nest in a body.
	MaxDepth = 64
	// MaxFaults is how many faults Parse names. One more then says that it stopped.
	MaxFaults = 1000
)

var strict = json.JoinOptions(
	json.RejectUnknownMembers(true),
	jsonv1.FormatDurationAsNano(true), // as encoding/json does; a time.Duration has no form otherwise
	json.WithMarshalers(parseMark),
)

// parseMark tells a Field that Parse is reading it, and will look for refused nulls
// in one pass. It travels as the option for marshalers, which reading never uses.
var parseMark = new(json.Marshalers)

func isParsing(dec *jsontext.Decoder) bool {
	mark, _ := json.GetOption(dec.Options(), json.WithMarshalers)
	return mark == parseMark
}

// Parse reads a JSON object into a P, which is a struct of Fields, plain fields
// or both. Keys are case-sensitive.
//
// A body at fault gives the zero P and an [*Error] that names each unknown key,
// repeated key, wrong type, number out of range, invalid UTF-8 and refused
// null. A null is refused in a field tagged `patch:"notnull"`, in an element
// that cannot hold one, and in a nested patch outside a Field. Any other error
// means that P is not a type that JSON can be read into.
func Parse[P any](body []byte) (P, error) {
	var p, zero P
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if !bytes.HasPrefix(bytes.TrimLeft(body, " \t\r\n"), []byte("{")) {
		return zero, bodyError("must be a JSON object")
	}
	if tooDeep(body) {
		return zero, bodyError(fmt.Sprintf("is nested more than %d levels deep", MaxDepth))
	}
	t := reflect.TypeFor[P]()
	err := json.Unmarshal(body, &p, strict)
	// Unmarshal stops at the first fault and refuses no null, so the body is
	// read again only if it is at fault or may hold a forbidden null.
	if err != nil || mayHaveRefusedNull(body, t) {
		if faults := findFaults(body, t, err); len(faults) > 0 {
			return zero, &Error{Faults: faults}
		}
	}
	if err != nil {
		return zero, fmt.Errorf("patch: read into %s: %w", t, err)
	}
	return p, nil
}

// tooDeep counts brackets outside strings. The JSON library's own limit is fixed at 10,000.
func tooDeep(body []byte) bool {
	depth := 0
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}
