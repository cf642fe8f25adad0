package listfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/delimited"
	"github.com/acuan/acuan/refdata/listfile/internal/fhir"
	"github.com/acuan/acuan/refdata/listfile/internal/genericode"
	"github.com/acuan/acuan/refdata/listfile/internal/records"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
	"github.com/acuan/acuan/refdata/listfile/internal/xlsx"
	"github.com/acuan/acuan/refdata/listfile/internal/xmlwalk"
)

const (
	zipMagic  = "PK\x03\x04"
	gzipMagic = "\x1f\x8b"
	// startBytes is how much of a file tells its format.
	startBytes = 8 << 10
)

// binaryFormats are refused by name.
var binaryFormats = []struct {
	offset      int
	magic, what string
}{
	{0, "\xd0\xcf\x11\xe0", "an old .xls workbook, or one with a password: save it as .xlsx without one, or as CSV"},
	{0, "%PDF-", "a PDF document: ask its publisher for CSV or xlsx"},
	{0, `{\rtf`, "an RTF document: save its table as CSV or xlsx"},
	{0, gzipMagic, "an archive inside an archive: unpack it first"},
	{0, "7z\xbc\xaf", "a 7z archive: unpack it first"},
	{0, "Rar!\x1a", "a RAR archive: unpack it first"},
	{4, "1AY&SY", "compressed with bzip2: unpack it first"},
	{0, "\xfd7zXZ", "compressed with xz: unpack it first"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd: unpack it first"},
	{257, "ustar\x00", "a tar archive: unpack it first"},
	{257, "ustar  \x00", "a tar archive: unpack it first"},
	{0, "PAR1\x15", "a Parquet file: save it as CSV"},
	{0, "SQLite format 3\x00", "an SQLite database: save its table as CSV"},
	{0, "PGDMP\x01", "a PostgreSQL dump: save its table as CSV"},
	{4, "Standard Jet DB", "an Access database: save its table as CSV"},
	{4, "Standard ACE DB", "an Access database: save its table as CSV"},
	{0, "\x89PNG", "a PNG image"},
	{0, "\xff\xd8\xff", "a JPEG image"},
}

// textFormats are refused by name too, as they would otherwise pass for CSV or XML.
var textFormats = []struct {
	start *regexp.Regexp
	what  string
}{
	{
		regexp.MustCompile(`(?is)^(\s|--[^\n]*\n|#[^\n]*\n|/\*.*?\*/;?)*` +
			`(insert\s+into\s+\S+\s*(\(|values)|(create|drop)\s+(table|database|schema)\s[^\n,]*[(;\n]|set\s+\S+\s*=|set\s+names\s|begin(\s+transaction)?;\s*\n|start\s+transaction;|use\s+\S+;\s*\n|pragma\s)` +
			`|^\s*(--\s*\n)?-- [^\n]*(sql|database) dump`),
		"an SQL dump: load it into a database and save the table as CSV",
	},
	{regexp.MustCompile(`(?is)^(\s|<\?xml.*?\?>|<!--.*?-->)*<(!doctype\s+html|html[\s>]|table[^>]*>\s*<(tr|thead|tbody)[\s>])`), "an HTML page: download the file itself, or save its table as CSV"},
	{regexp.MustCompile(`(?s)^\s*<.*<Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet`), "an Excel 2003 XML workbook: save it as .xlsx"},
	{regexp.MustCompile(`(?s)^\s*<.*<office:document\s`), "an OpenDocument file, such as .fods: save it as .xlsx or CSV"},
	{regexp.MustCompile(`(?s)^\s*<[^"]*("[^"]*"[^"]*){0,3}\sxmlns="http://hl7.org/fhir"`), "FHIR as XML: ask its publisher for the JSON"},
	{regexp.MustCompile(`(?i)^(\s|#[^\n]*\n)*@?(prefix|base)\s+\S*\s*<`), "RDF in Turtle: ask its publisher for CSV, JSON or XML"},
	{regexp.MustCompile(`^(\s|#[^\n]*\n)*(\w+\s*=[^\n]*\n\s*)*\[\[?[\w.-]+\]\]?\s*\n\s*\w+\s*=`), "TOML or INI: save it as JSON, YAML or CSV"},
	{regexp.MustCompile(`(?m)^\|.*\|\s*\n\|( *:?-{3,}:? *\|)+\s*$`), "a Markdown table: save it as CSV"},
	{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer, not the list: fetch it with git lfs pull"},
}

var (
	startsJSON = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{"])`)
	startsXML  = regexp.MustCompile(`^\s*<(\?xml|!|[\w:.-]+\s+[\w:.-]+\s*=|[\w:.-]+>\s*<)`)
	// startsYAML wants a marker, or two lines of keys or items, since a title may have a colon too.
	startsYAML = regexp.MustCompile(`^(\s|#[^\n]*\n)*(%YAML|---\s*\n|- +[{[]|(-\s+)?` + yamlKey + `( [^\n]*)?\r?\n(\s|#[^\n]*\n)*(- |-\s*\n|` + yamlKey + `\s))`)
	// delimitedLine is a row of cells, which YAML has nowhere at the start of a line.
	delimitedLine = regexp.MustCompile(`(?m)^[^\s#%\[\]{}:-][^:\n]*[,;\t|][^:\n]*\n`)
)

const yamlKey = `("[^"\n]*"|'[^'\n]*'|[^\s,;|:"]+):`

// tables tells the format by the file's first bytes and opens it. sheet is the one that will be asked for.
func (s *source) tables(sheet string) (Format, []table.Table, error) {
	if s.Size > refdata.MaxImportBytes {
		return "", nil, table.TooLarge(0, "is larger than %d MiB, the most that one import takes", refdata.MaxImportBytes>>20)
	}
	workbook, err := s.unpack()
	if err != nil {
		return "", nil, err
	}
	if workbook != nil {
		tables, err := xlsx.Tables(workbook, xlsx.Options{Sampling: s.sampling, Meter: s.metered})
		return XLSX, tables, err
	}
	start, err := startOf(s.content())
	if err != nil {
		return "", nil, err
	}
	for _, format := range binaryFormats {
		if bytes.HasPrefix(start[min(format.offset, len(start)):], []byte(format.magic)) {
			return "", nil, table.Refuse(0, table.WholeFile, "is %s", format.what)
		}
	}
	s.adoptDeclaredEncoding(start)
	return s.textTables(sheet)
}

func startOf(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, startBytes)) }

// unpack sets the content, or returns the archive if that is a workbook.
func (s *source) unpack() (*zip.Reader, error) {
	s.contentName = s.Name
	s.content = func() io.Reader { return s.metered(s.bytes(), s.Size) }
	switch {
	case startsWith(s.bytes(), gzipMagic):
		s.gunzip()
	case startsWith(s.bytes(), zipMagic):
		archive, err := openZip(s, s.Size)
		if err != nil || xlsx.IsWorkbook(archive) {
			return archive, err
		}
		file, err := onlyFile(archive)
		if err != nil {
			return nil, err
		}
		s.unzip(file)
	}
	if !startsWith(s.content(), zipMagic) {
		return nil, nil
	}
	// A workbook is read out of order, so a packed one is held whole.
	inner, err := io.ReadAll(s.content())
	if err != nil {
		return nil, err
	}
	archive, err := openZip(bytes.NewReader(inner), int64(len(inner)))
	if err == nil && !xlsx.IsWorkbook(archive) {
		err = table.Refuse(0, table.WholeFile, "is an archive inside an archive: unpack it first")
	}
	return archive, err
}

// startsWith leaves an error for the next reader to meet.
func startsWith(r io.Reader, magic string) bool {
	start, _ := io.ReadAll(io.LimitReader(r, int64(len(magic))))
	return string(start) == magic
}

func (s *source) textTables(sheet string) (Format, []table.Table, error) {
	start, _ := startOf(s.text()) // the format's reader meets the error again, and knows the row
	if bytes.IndexByte(start, 0) >= 0 {
		return "", nil, table.NotText(0, "utf-16le")
	}
	for _, format := range textFormats {
		if format.start.Match(start) {
			return "", nil, table.Refuse(0, table.WholeFile, "is %s", format.what)
		}
	}
	named := func(extensions ...string) bool {
		return slices.Contains(extensions, strings.ToLower(path.Ext(s.contentName)))
	}
	switch {
	case startsXML.Match(start):
		return s.xmlTables()
	case named(".yaml", ".yml"), startsYAML.Match(start) && !delimitedLine.Match(start) && !named(".csv", ".tsv"):
		s.reporting = true
		tables, err := records.YAML(s.text, sheet)
		return YAML, tables, err
	case startsJSON.Match(start), named(".json"):
		return s.jsonTables(sheet)
	}
	return CSV, delimited.Tables(s.text, start), nil
}

func (s *source) xmlTables() (Format, []table.Table, error) {
	if root, _ := xmlwalk.New(s.text()).Next(0); root.Name.Local == "CodeList" {
		tables, err := genericode.Tables(s.text)
		if err != nil || len(tables) > 0 {
			return Genericode, tables, err
		}
	}
	s.reporting = true
	tables, err := records.XML(s.text)
	return XML, tables, err
}

func (s *source) jsonTables(sheet string) (Format, []table.Table, error) {
	s.reporting = true
	tables, err := records.JSON(s.text, sheet)
	switch resource, isFHIR := errors.AsType[records.FHIRResource](err); {
	case !isFHIR:
		return JSON, tables, err
	case resource != "CodeSystem":
		return "", nil, table.Refuse(0, table.WholeFile, "is a FHIR %.40q; of FHIR resources, only a CodeSystem is read", string(resource))
	}
	tables, err = fhir.Tables(s.text)
	return FHIR, tables, err
}
