package listfile

import (
	"io"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// text is the content as UTF-8. A byte-order mark outranks the named encoding.
func (s *source) text() io.Reader {
	decode := transform.Chain(unicode.BOMOverride(s.encoding.NewDecoder()), encoding.UTF8Validator)
	return transform.NewReader(s.content(), decode)
}

// encodingNamed leaves UTF-8 as it is: its decoder would replace bad bytes, and they must be refused.
func encodingNamed(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	switch {
	case name == "", named == unicode.UTF8:
		return encoding.Nop, nil
	case err != nil, named == encoding.Replacement:
		return nil, table.Refuse(0, "mapping.encoding", "%.40q is not an encoding such as utf-8, windows-1252, shift_jis or utf-16le", name)
	}
	return named, nil
}

var xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// adoptDeclaredEncoding follows an XML declaration where no encoding is named.
// Editors that save a file as UTF-8 leave its declaration, so valid UTF-8 stays that.
func (s *source) adoptDeclaredEncoding(start []byte) {
	declaration := xmlEncoding.FindSubmatch(start)
	if declaration == nil || s.encoding != encoding.Nop {
		return
	}
	declared, err := encodingNamed(string(declaration[1]))
	if err != nil || declared == encoding.Nop {
		return
	}
	if _, err := io.Copy(io.Discard, s.text()); err != nil {
		s.encoding = declared
	}
}
