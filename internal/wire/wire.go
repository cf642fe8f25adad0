// Package wire writes Acuan's types as JSON in the one form that the HTTP API,
// the command line and the audit trail share: instants are UTC with
// milliseconds, and whatever Go holds as "none" (a zero time, a nil id, empty
// text) is null.
package wire

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// InstantLayout formats a UTC time as the wire does.
const InstantLayout = "2006-01-02T15:04:05.000Z"

// The instants that the wire can write, in milliseconds since 1970.
const (
	EarliestMillis = -62135596800000 // 0001-01-01, Go's zero time
	LatestMillis   = 253402300799999 // the last that ISO 8601 writes with four digits
)

// Millis returns t in milliseconds since 1970, or the nearest instant that the wire can write.
func Millis(t time.Time) int64 { return min(max(t.UnixMilli(), EarliestMillis), LatestMillis) }

var options = json.WithMarshalers(json.JoinMarshalers(
	json.MarshalToFunc(writeInstant),
	json.MarshalToFunc(writeID),
	json.MarshalToFunc(writeText),
))

// Marshal returns v in wire form.
func Marshal[T any](v T) ([]byte, error) { return json.Marshal(&v, options) }

// AppendInstant adds t in [InstantLayout], quoted. It starts from RFC 3339,
// which package time formats several times faster than any other layout.
func AppendInstant(dst []byte, t time.Time) []byte {
	dst = t.UTC().AppendFormat(append(dst, '"'), time.RFC3339)
	ms := t.Nanosecond() / int(time.Millisecond)
	return append(dst[:len(dst)-len("Z")], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z', '"')
}

func writeInstant(enc *jsontext.Encoder, t *time.Time) error {
	// A window always has a start: "since always" is the earliest instant.
	if t.IsZero() && enc.StackPointer().LastToken() != "validFrom" {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteValue(AppendInstant(enc.AvailableBuffer(), *t))
}

func writeID(enc *jsontext.Encoder, id *uuid.UUID) error {
	if *id == uuid.Nil {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.String(id.String()))
}

func writeText(enc *jsontext.Encoder, s *string) error {
	if *s == "" {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.String(*s))
}
