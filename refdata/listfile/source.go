package listfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/acuan/acuan/refdata"
)

// source is a file being read.
type source struct {
	File
	ctx      context.Context
	encoding encoding.Encoding
	progress func(done, total int64)
	failure  error // of Data itself, which is no fault of the file's
	sampling bool  // only the first rows are wanted
}

// ReadAt is the one way to the file's bytes.
func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if s.failure = cmp.Or(s.failure, s.ctx.Err()); s.failure != nil {
		return 0, s.failure
	}
	n, err := s.Data.ReadAt(p, offset)
	if errors.Is(err, io.EOF) && offset+int64(n) < s.Size {
		err = fmt.Errorf("listfile: File.Data ends before File.Size: %w", io.ErrUnexpectedEOF)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

// blame keeps a failed disk or a cancelled context from passing for a bad file.
func (s *source) blame(err error) error {
	if err != nil && s.failure != nil {
		return s.failure
	}
	return err
}

func (s *source) bytes() io.Reader { return io.NewSectionReader(s, 0, s.Size) }

// metered reports the progress through r.
func (s *source) metered(r io.Reader, total int64) io.Reader {
	var done int64
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if done += int64(n); s.progress != nil && n > 0 {
			s.progress(done, total)
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// text is the file as UTF-8. A byte-order mark outranks the named encoding.
func (s *source) text() io.Reader {
	decode := transform.Chain(unicode.BOMOverride(s.encoding.NewDecoder()), encoding.UTF8Validator)
	return transform.NewReader(s.metered(s.bytes(), s.Size), decode)
}

func (s *source) setEncoding(name string) error {
	s.encoding = encoding.Nop
	if name == "" {
		return nil
	}
	named, err := htmlindex.Get(name)
	if err != nil || named == encoding.Replacement {
		return refuse(0, "mapping.encoding", "%.40q is not an encoding such as utf-8, windows-1252, shift_jis or utf-16le", name)
	}
	// The UTF-8 decoder would replace bad bytes, and they must be refused.
	if named != unicode.UTF8 {
		s.encoding = named
	}
	return nil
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

var (
	startsJSON  = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{"])`)
	startsXML   = regexp.MustCompile(`^\s*<(\?xml|!|[\w:]+\s+[\w:]+=|[\w:]+>\s*<)`)
	xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)

	otherFormats = map[string]string{
		"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password: save it as .xlsx without one, or as CSV",
		"\x1f\x8b":         "compressed with gzip: unpack it first",
		"%PDF-":            "a PDF document: ask its publisher for CSV or xlsx",
	}
)

// tables tells the format by the file's first bytes and opens it.
func (s *source) tables(encodingName string) (Format, []table, error) {
	if s.Size > refdata.MaxImportBytes {
		return "", nil, tooLarge(0, "is larger than %d MiB, the most that one import takes", refdata.MaxImportBytes>>20)
	}
	if err := s.setEncoding(encodingName); err != nil {
		return "", nil, err
	}
	const enough = 4096
	start, err := io.ReadAll(io.LimitReader(s.bytes(), enough))
	if err != nil {
		return "", nil, err
	}
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		tables, err := s.workbookTables()
		return XLSX, tables, err
	}
	for magic, what := range otherFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return "", nil, refuse(0, wholeFile, "is %s", what)
		}
	}
	text, _ := io.ReadAll(io.LimitReader(s.text(), enough)) // the format's reader meets the error again, and knows the row
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return "", nil, notText(0)
	case startsXML.Match(text):
		// Bytes that show a declaration as ASCII are not UTF-16, whatever it says.
		if declared := xmlEncoding.FindSubmatch(start); declared != nil && encodingName == "" && !bytes.EqualFold(declared[1], []byte("utf-16")) {
			if err := s.setEncoding(string(declared[1])); err != nil {
				return "", nil, err
			}
		}
		tables, err := s.genericodeTables()
		return Genericode, tables, err
	case startsJSON.Match(text), strings.EqualFold(path.Ext(s.Name), ".json"):
		return s.jsonTables()
	}
	return CSV, s.delimitedTables(text), nil
}
