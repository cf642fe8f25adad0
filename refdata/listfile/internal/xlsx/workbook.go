// Package xlsx reads and writes Excel workbooks. Only listfile imports it.
package xlsx

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
	"github.com/acuan/acuan/refdata/listfile/internal/xmlwalk"
)

// workbook is an xlsx file, whose parts are read straight out of the archive.
// The row iterator of excelize cannot serve: it ends quietly at damaged XML,
// does not tell a date from text, and unpacks the whole file first.
type workbook struct {
	Options
	parts   map[string]*zip.File // by name in lower case
	strings sharedStrings
	styles  cellStyles
}

// Options say how much of a workbook is wanted.
type Options struct {
	// Sampling passes over merged cells, which only the end of a sheet lists.
	Sampling bool
	// Meter is put around a sheet's bytes, of which there are size.
	Meter func(sheet io.Reader, size int64) io.Reader
}

// IsWorkbook tells a workbook, or another Office document, from other archives.
func IsWorkbook(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(part *zip.File) bool {
		name := partName(part)
		return name == "_rels/.rels" || name == "xl/workbook.xml"
	})
}

func partName(part *zip.File) string { return strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")) }

// Tables returns the sheets of a workbook.
func Tables(archive *zip.Reader, opts Options) ([]table.Table, error) {
	w := &workbook{Options: opts, parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		w.parts[partName(part)] = part
	}
	tables, err := w.open()
	if err != nil {
		return nil, table.Malformed(0, "xlsx", err)
	}
	for i := range tables {
		for j, other := range tables {
			if j != i {
				tables[i].UnreadLists = append(tables[i].UnreadLists, other.Sheet)
			}
		}
	}
	return tables, nil
}

func (w *workbook) open() ([]table.Table, error) {
	root := cmp.Or(w.relations("").byType["officeDocument"], "xl/workbook.xml")
	if w.parts[root] == nil || !strings.HasPrefix(path.Base(root), "workbook") || path.Ext(root) != ".xml" {
		return nil, table.Refuse(0, table.WholeFile, "is %s and no xlsx workbook: save it as .xlsx or CSV", otherDocument(root))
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
	var tables []table.Table
	x := w.xml(root, false)
	for name, attrs := range x.Children() {
		switch name {
		case "workbookPr":
			w.styles.date1904, _ = strconv.ParseBool(attrs.Get("date1904")) // absent is false
		case "sheets":
			tables = w.sheets(x, related)
		}
	}
	if x.Err == nil && len(tables) == 0 {
		return nil, table.Refuse(0, table.WholeFile, "is a workbook without sheets")
	}
	return tables, x.Err
}

// otherDocument names an Office file by its main part.
func otherDocument(root string) string {
	switch {
	case strings.HasPrefix(root, "word/"):
		return "a Word document"
	case strings.HasPrefix(root, "ppt/"):
		return "a PowerPoint presentation"
	case path.Ext(root) == ".bin":
		return "a binary .xlsb file"
	}
	return "an Office document"
}

func (w *workbook) sheets(x *xmlwalk.Reader, related relations) (tables []table.Table) {
	taken := map[string]bool{}
	for _, attrs := range x.Children() {
		s := &sheet{workbook: w, name: related.byID[attrs.Get("id")]}
		if s.name != "" && taken[s.name] {
			x.Err = errors.New("two sheets are the same part")
		}
		taken[s.name] = true
		hidden := cmp.Or(attrs.Get("state"), "visible") != "visible"
		tables = append(tables, table.Table{Sheet: attrs.Get("name"), Hidden: hidden, Rows: s.rows})
		if len(tables) > table.MaxSheets {
			x.Err = table.TooLarge(0, "has more than %d sheets", table.MaxSheets)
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
func (w *workbook) xml(name string, metered bool) *xmlwalk.Reader {
	content, size, err := w.part(name)
	if err != nil {
		return &xmlwalk.Reader{Err: err}
	}
	if metered {
		content = w.Meter(content, size)
	}
	x := xmlwalk.New(content)
	x.Next(0)
	return x
}

// relations are the names of the parts that one part points to.
type relations struct{ byID, byType map[string]string }

// relations gives none where they cannot be read; what is then missed is reported.
func (w *workbook) relations(part string) (related relations) {
	dir, base := path.Split(part)
	for _, attrs := range w.xml(dir+"_rels/"+base+".rels", false).Children() {
		target, absolute := strings.CutPrefix(strings.ToLower(attrs.Get("Target")), "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		table.Put(&related.byID, attrs.Get("Id"), target)
		table.Put(&related.byType, path.Base(attrs.Get("Type")), target)
		if len(related.byID)+len(related.byType) > 10*table.MaxSheets {
			break
		}
	}
	return related
}

// sharedStrings is the workbook's text, read only as far as cells have needed.
type sharedStrings struct {
	from    *xmlwalk.Reader
	text    strings.Builder
	ends    []uint32
	scratch []byte
}

func (s *sharedStrings) get(index string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(index))
	for s.from != nil && len(s.ends) <= i {
		if _, ok := s.from.Next(1); !ok {
			break
		}
		s.scratch = appendRichText(s.scratch[:0], s.from)
		s.text.WriteString(unescapeCell(string(s.scratch)))
		s.ends = append(s.ends, uint32(s.text.Len()))
	}
	if s.from != nil && s.from.Err != nil {
		return "", s.from.Err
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
func appendRichText(text []byte, x *xmlwalk.Reader) []byte {
	for name := range x.Children() {
		switch name {
		case "t":
			text = x.AppendText(text)
		case "r":
			text = appendRun(text, x)
		}
	}
	return text
}

var raisedDigits = strings.NewReplacer("0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")

// raisedCapitals has those that Unicode has long had.
var raisedCapitals = map[string]string{
	"A": "ᴬ", "B": "ᴮ", "D": "ᴰ", "E": "ᴱ", "G": "ᴳ", "H": "ᴴ", "I": "ᴵ", "J": "ᴶ", "K": "ᴷ", "L": "ᴸ",
	"M": "ᴹ", "N": "ᴺ", "O": "ᴼ", "P": "ᴾ", "R": "ᴿ", "T": "ᵀ", "U": "ᵁ", "V": "ⱽ", "W": "ᵂ",
}

// appendRun keeps raised digits raised, or the code 01 with footnote 1 would be 011.
// So it does a lone capital, or Mining with the mark T would be MiningT.
func appendRun(text []byte, x *xmlwalk.Reader) []byte {
	raised := false
	for name := range x.Children() {
		switch {
		case name == "rPr":
			for property, attrs := range x.Children() {
				raised = raised || property == "vertAlign" && attrs.Get("val") == "superscript"
			}
		case name == "t" && raised:
			run := raisedDigits.Replace(unescapeCell(x.Text()))
			if capital, ok := raisedCapitals[strings.TrimSpace(run)]; ok {
				run = strings.Replace(run, strings.TrimSpace(run), capital, 1)
			}
			text = append(text, run...)
		case name == "t":
			text = x.AppendText(text)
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
