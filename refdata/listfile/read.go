package listfile

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// File is a list to read. An [os.File] and a multipart upload both fit Data.
type File struct {
	Name string // kept with the import; may be empty
	Data io.ReaderAt
	Size int64
}

// Options says how to read a [File]. The zero Options reads plain headers.
type Options struct {
	Mapping Mapping
	// Last is the mapping of the set's last import. It is used where Mapping
	// names no column and the file has all of Last's, unless the file is an export.
	Last Mapping
	// DefaultLocale is the language of columns that name none; "en" by default.
	DefaultLocale string
	// Schema is the set's validation schema, which gives the types of Mapping.Meta.
	Schema refdata.JSON
	// SourceProvenance says where the list is from; the file's name by default.
	SourceProvenance string
	// Progress, if set, is told how many of the list's bytes have been read.
	Progress func(done, total int64)

	zone     *time.Location // the set's, in which it is told whether two rows overlap
	sampling bool
}

const fallbackLocale = "en"

// Read turns a file into an import. Faults in single cells are no error here:
// they travel in the result's File, and a dry run reports them with its own.
func Read(ctx context.Context, file File, opts Options) (refdata.ImportInput, error) {
	src := &source{File: file, ctx: ctx, progress: opts.Progress}
	read := src.read
	if src.isJSONExport(opts.Mapping) {
		read = src.readJSONExport
	}
	input, err := read(opts)
	return input, src.blame(err)
}

func (s *source) read(opts Options) (refdata.ImportInput, error) {
	list, err := s.open(opts)
	if err != nil {
		return refdata.ImportInput{}, err
	}
	if list.misfit != nil {
		return refdata.ImportInput{}, table.Refusal(list.refusal())
	}
	if opts.Mapping.Sheet == "" && list.Sheet != "" && len(list.UnreadLists) > 0 {
		list.note("Read %.80q; the file has %s. Name the sheet to read another.", list.Sheet, table.Quoted(list.sheets))
	}
	checksum, lines, err := s.digest()
	if err != nil {
		return refdata.ImportInput{}, err
	}
	if list.Separator != 0 {
		list.Size = lines // so that the entries are allocated once
	}
	viewOf := list.viewOf()
	s.reporting = true
	read, err := list.read()
	if err != nil {
		return refdata.ImportInput{}, err
	}
	input := read.input()
	if len(input.Codes) > 0 {
		input.Codes[0].ViewOf = viewOf
	}
	input.File.Name = baseName(s.Name)
	input.File.SHA256 = checksum
	input.SourceProvenance = cmp.Or(opts.SourceProvenance, input.File.Name, "uploaded file")
	if list.export && !opts.Mapping.namesColumns() {
		input.Export = true
		input.File.Mapping = "" // so that the publisher's stays the set's last mapping
	}
	return input, nil
}

// digest returns the file's SHA-256, and counts its lines on the way.
func (s *source) digest() (checksum string, lines int, err error) {
	hash := sha256.New()
	file := s.bytes()
	_, err = io.Copy(hash, table.ReaderFunc(func(p []byte) (int, error) {
		n, err := file.Read(p)
		lines += bytes.Count(p[:n], []byte("\n"))
		return n, err
	}))
	return hex.EncodeToString(hash.Sum(nil)), lines, err
}

// list is a file with its table chosen.
type list struct {
	plan
	format Format
	sheets []string
	// What it was chosen from and by, to try another mapping.
	tables []table.Table
	opts   Options
}

func (s *source) open(opts Options) (list, error) {
	var mappingErr, lastErr error
	opts.Mapping, mappingErr = opts.Mapping.checked()
	opts.Last, lastErr = opts.Last.checked()
	if err := cmp.Or(mappingErr, lastErr); err != nil {
		return list{}, err
	}
	locale, err := refdata.CanonicalLocale(cmp.Or(opts.DefaultLocale, fallbackLocale))
	if err != nil {
		return list{}, table.Refuse(0, "defaultLocale", "%s", err)
	}
	opts.DefaultLocale = locale
	opts.sampling = s.sampling
	s.encoding, err = encodingNamed(opts.Mapping.Encoding)
	if err != nil {
		return list{}, err
	}
	format, tables, err := s.tables(cmp.Or(opts.Mapping.Sheet, opts.Last.Sheet))
	if err != nil {
		return list{}, err
	}
	expectViewOf(tables)
	p, err := choose(tables, opts)
	return list{plan: p, format: format, sheets: sheetNames(tables), tables: tables, opts: opts}, err
}

// baseName makes an uploaded name fit to keep: no folders, short, printable.
func baseName(name string) string { return printable(name[strings.LastIndexAny(name, `/\`)+1:]) }

// printable cuts a name short and drops its control characters.
func printable(name string) string {
	const longest = 200
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, name))
	return strings.TrimSpace(string(runes[:min(len(runes), longest)]))
}
