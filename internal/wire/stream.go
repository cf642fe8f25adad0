package wire

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Stream writes a document that is too large to hold. After its first error it
// writes nothing more, so a document that failed never parses as a shorter one.
type Stream struct {
	enc *jsontext.Encoder
	err error
}

// NewStream returns a Stream that writes indented JSON to w.
func NewStream(w io.Writer) *Stream {
	return &Stream{enc: jsontext.NewEncoder(w, jsontext.WithIndent("  "))}
}

func (s *Stream) token(t jsontext.Token) {
	if s.err == nil {
		s.err = s.enc.WriteToken(t)
	}
}

// Object writes an object with the members that fill writes, and returns the first error so far.
func (s *Stream) Object(fill func()) error {
	s.token(jsontext.BeginObject)
	fill()
	s.token(jsontext.EndObject)
	return s.err
}

// Member writes a member of an object.
func (s *Stream) Member(name string, value any) {
	s.token(jsontext.String(name))
	_ = s.Item(value) // Object returns it
}

// Array writes a member whose value is the items that fill writes.
func (s *Stream) Array(name string, fill func() error) {
	s.token(jsontext.String(name))
	s.token(jsontext.BeginArray)
	if s.err == nil {
		s.err = fill()
	}
	s.token(jsontext.EndArray)
}

// Item writes an item of an array, and returns the first error so far.
func (s *Stream) Item(value any) error {
	if s.err == nil {
		s.err = json.MarshalEncode(s.enc, value, options)
	}
	return s.err
}
