package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"

	"github.com/acuan/acuan/refdata"
)

// ErrTooLarge marks the refusal of a file that is past a limit.
var ErrTooLarge = errors.New("the file is too large")

// Limits beside [refdata.MaxImportBytes] and [refdata.MaxImportEntries]. They
// bound what a small file can unfold into.
const (
	MaxColumns   = 16_384                       // as in Excel
	MaxLines     = 3 * refdata.MaxImportEntries // rows of text, blank ones too
	MaxRowBytes  = 16 << 20
	MaxCells     = 1 << 28 // records times columns, which is the work of reading them
	MaxTextBytes = 2 * refdata.MaxImportBytes
	MaxDepth     = 100
	MaxSheets    = 1000
)

// WholeFile is the field of a fault that lies in no one column.
const WholeFile = "file"

// Refusal is the error for one fault. Its problem names no flag and no key,
// since each interface has its own words for them: the way out goes in Fix.
func Refusal(fault refdata.Fault) error {
	return &refdata.Error{Code: refdata.ErrInvalid, Message: fault.String(), Faults: []refdata.Fault{fault}, FaultCount: 1}
}

// Refuse is the [Refusal] of a fault that no mapping gets past.
func Refuse(row int, field, format string, args ...any) error {
	return Refusal(refdata.Fault{Row: row, Field: field, Problem: fmt.Sprintf(format, args...)})
}

// SizeError is a refusal that is also [ErrTooLarge].
type SizeError struct{ error }

func (e SizeError) Unwrap() []error { return []error{e.error, ErrTooLarge} }

// TooLarge refuses a file that is past a limit.
func TooLarge(row int, format string, args ...any) error {
	return SizeError{Refuse(row, WholeFile, format, args...)}
}

// TooManyRows refuses a file with more rows than an import takes.
func TooManyRows() error {
	return TooLarge(0, "has more than %d rows, the most that one import takes", refdata.MaxImportEntries)
}

// TooManyColumns refuses a row that is past [MaxColumns].
func TooManyColumns(row int) error { return TooLarge(row, "has more than %d columns", MaxColumns) }

// NotText refuses bytes that are not in the encoding that they are read in.
func NotText(row int, likelyEncoding string) error {
	return Refusal(refdata.Fault{
		Row: row, Field: WholeFile,
		Problem: "has bytes that are not valid text: save it as UTF-8, or name its encoding",
		Fix:     refdata.JSON(fmt.Sprintf(`{"encoding":%q}`, likelyEncoding)),
	})
}

// Malformed blames a parser's error on the file, unless it is a refusal already.
func Malformed(row int, format string, err error) error {
	if tooLarge, ok := errors.AsType[SizeError](err); ok {
		return tooLarge
	}
	switch {
	case errors.Is(err, refdata.ErrInvalid):
		return err
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return NotText(row, "windows-1252")
	}
	return Refuse(row, WholeFile, "is damaged, cut off or not valid %s: %.300s", format, err.Error())
}

// MalformedJSON is [Malformed] with the line, which a person can find.
func MalformedJSON(text Text, err error) error {
	if errors.Is(err, io.EOF) {
		return Refuse(0, WholeFile, "is empty")
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return Malformed(0, "JSON", err)
	}
	line := 1
	before := io.LimitReader(text(), syntax.ByteOffset)
	block := make([]byte, 32<<10)
	for {
		n, err := before.Read(block)
		line += bytes.Count(block[:n], []byte("\n"))
		if err != nil {
			return Malformed(0, "JSON", fmt.Errorf("line %d: %w", line, syntax.Err))
		}
	}
}

// Quoted lists the names that are not blank, for a message.
func Quoted(names []string) string {
	const most = 100
	var list []string
	for _, name := range names {
		if name != "" {
			list = append(list, fmt.Sprintf("%.80q", name))
		}
	}
	if len(list) > most {
		list = append(list[:most], fmt.Sprintf("and %d more", len(list)-most))
	}
	return strings.Join(list, ", ")
}
