package listfile

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/acuan/acuan/refdata"
)

// workbook is an xlsx file, whose parts are read straight out of the archive.
// The row iterator of excelize cannot serve: it ends quietly at damaged XML,
// does not tell a date from text, and unpacks the whole file first.
type workbook struct {
	src     *source
	parts   map[string]*zip.File // by name in lower case
	strings sharedStrings
	styles  cellStyles
}

const (
	maxSheets = 1000
	// maxDirectoryBytes bounds the archive's list of parts, which is held in memory.
	maxDirectoryBytes = 4 << 20
)

func (s *source) workbookTables() ([]table, error) {
	w := &workbook{src: s, parts: map[string]*zip.File{}}
	tables, err := w.open()
	if err != nil {
		return nil, malformed(0, "xlsx", err)
	}
	return tables, nil
}

// budgeted fails once more than left bytes have been read.
type budgeted struct {
	io.ReaderAt
	left int64
}

func (b *budgeted) ReadAt(p []byte, offset int64) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		return 0, tooLarge(0, "is an archive of too many parts for a workbook")
	}
	return b.ReaderAt.ReadAt(p, offset)
}

func (w *workbook) openArchive() error {
	data := &budgeted{w.src, maxDirectoryBytes}
	archive, err := zip.NewReader(data, w.src.Size)
	if err != nil {
		return err
	}
	data.left = math.MaxInt64
	// The stated sizes can be trusted: archive/zip fails a part that outgrows its own.
	left := uint64(refdata.MaxImportBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return tooLarge(0, "unzips to more than %d MiB, the most that one import takes; save the sheet as CSV", refdata.MaxImportBytes>>20)
		}
		left -= part.UncompressedSize64
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return nil
}

func (w *workbook) open() ([]table, error) {
	if err := w.openArchive(); err != nil {
		return nil, err
	}
	root := cmp.Or(w.relations("").byType["officeDocument"], "xl/workbook.xml")
	if w.parts[root] == nil || !strings.HasPrefix(path.Base(root), "workbook") || path.Ext(root) != ".xml" {
		return nil, refuse(0, wholeFile, "is a zip archive but no xlsx workbook: unpack it, or save it as .xlsx or CSV")
	}
	related := w.relations(root)
	if name := related.byType["sharedStrings"]; w.parts[name] != nil {
		w.strings.from = w.xml(name, false)
	}
	if name := related.byType["styles"]; w.parts[name] != nil {
		if err := w.styles.read(w.xml(name, false)); err != nil {
			return nil, err
		}
	}
	var tables []table
	x := w.xml(root, false)
	for name, attrs := range x.children() {
		switch name {
		case "workbookPr":
			w.styles.date1904, _ = strconv.ParseBool(attrs.get("date1904")) // absent is false
		case "sheets":
			tables = w.sheets(x, related)
		}
	}
	if x.err == nil && len(tables) == 0 {
		return nil, refuse(0, wholeFile, "is a workbook without sheets")
	}
	return tables, x.err
}

func (w *workbook) sheets(x *xmlReader, related relations) (tables []table) {
	taken := map[string]bool{}
	for _, attrs := range x.children() {
		s := &sheet{workbook: w, name: related.byID[attrs.get("id")]}
		if s.name != "" && taken[s.name] {
			x.err = errors.New("two sheets are the same part")
		}
		taken[s.name] = true
		hidden := cmp.Or(attrs.get("state"), "visible") != "visible"
		if tables = append(tables, table{sheet: attrs.get("name"), hidden: hidden, rows: s.rows}); len(tables) > maxSheets {
			x.err = tooLarge(0, "has more than %d sheets", maxSheets)
		}
	}
	return tables
}

// part opens a part. It needs no closing: it only reads from the file.
func (w *workbook) part(name string) (io.Reader, int64, error) {
	part := w.parts[name]
	if part == nil {
		return nil, 0, fmt.Errorf("the part %.80q is missing", name)
	}
	content, err := part.Open()
	return content, int64(part.UncompressedSize64), err
}

// xml opens a part and enters its root.
func (w *workbook) xml(name string, metered bool) *xmlReader {
	content, size, err := w.part(name)
	if err != nil {
		return &xmlReader{err: err}
	}
	if metered {
		content = w.src.metered(content, size)
	}
	x := newXMLReader(content)
	x.next(0)
	return x
}

// relations are the names of the parts that one part points to.
type relations struct{ byID, byType map[string]string }

// relations gives none where they cannot be read; what is then missed is reported.
func (w *workbook) relations(part string) (related relations) {
	dir, base := path.Split(part)
	for _, attrs := range w.xml(dir+"_rels/"+base+".rels", false).children() {
		target, absolute := strings.CutPrefix(strings.ToLower(attrs.get("Target")), "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		put(&related.byID, attrs.get("Id"), target)
		put(&related.byType, path.Base(attrs.get("Type")), target)
		if len(related.byID)+len(related.byType) > 10*maxSheets {
			break
		}
	}
	return related
}

// sharedStrings is the workbook's text, read only as far as cells have needed.
type sharedStrings struct {
	from    *xmlReader
	text    strings.Builder
	ends    []uint32
	scratch []byte
}

func (s *sharedStrings) get(index string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(index))
	for s.from != nil && len(s.ends) <= i {
		if _, ok := s.from.next(1); !ok {
			break
		}
		s.scratch = appendRichText(s.scratch[:0], s.from)
		s.text.WriteString(unescapeCell(string(s.scratch)))
		s.ends = append(s.ends, uint32(s.text.Len()))
	}
	if s.from != nil && s.from.err != nil {
		return "", s.from.err
	}
	if err != nil || i < 0 || i >= len(s.ends) {
		return "", fmt.Errorf("there is no shared string %.20q", index)
	}
	var start uint32
	if i > 0 {
		start = s.ends[i-1]
	}
	return s.text.String()[start:s.ends[i]], nil
}

// appendRichText joins a string's runs, without their phonetic guides.
func appendRichText(text []byte, x *xmlReader) []byte {
	for name := range x.children() {
		if name == "t" || name == "r" && x.enter("t") {
			text = x.appendText(text)
		}
	}
	return text
}

// cellEscapes are how a workbook writes what XML cannot hold, in units of UTF-16.
var cellEscapes = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return cellEscapes.ReplaceAllStringFunc(text, func(escapes string) string {
		var units []uint16
		for digits := range strings.FieldsFuncSeq(escapes, func(r rune) bool { return r == '_' || r == 'x' }) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
