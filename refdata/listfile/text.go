package listfile

import (
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text is the file as UTF-8. A byte-order mark outranks the named encoding.
func (s *source) text() io.Reader {
	decode := transform.Chain(unicode.BOMOverride(s.encoding.NewDecoder()), encoding.UTF8Validator)
	return transform.NewReader(s.metered(s.bytes(), s.Size), decode)
}

// encodingNamed leaves UTF-8 as it is: its decoder would replace bad bytes, and they must be refused.
func encodingNamed(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	switch {
	case name == "", named == unicode.UTF8:
		return encoding.Nop, nil
	case err != nil, named == encoding.Replacement:
		return nil, refuse(0, "mapping.encoding", "%.40q is not an encoding such as utf-8, windows-1252, shift_jis or utf-16le", name)
	}
	return named, nil
}

func notText(row int) error {
	return refuse(row, wholeFile, "has bytes that are not valid text: save it as UTF-8, or name its encoding with --encoding, such as windows-1252 or utf-16le")
}

// textError explains why text in a format could not be parsed.
func textError(row int, format string, err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return notText(row)
	}
	return malformed(row, format, err)
}
