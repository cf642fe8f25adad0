package listfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// ErrTooLarge marks the refusal of a file that is past a limit.
var ErrTooLarge = errors.New("the file is too large")

// Limits beside [refdata.MaxImportBytes] and [refdata.MaxImportEntries]. They
// bound what a small file can unfold into.
const (
	maxColumns   = 16_384                       // as in Excel
	maxLines     = 3 * refdata.MaxImportEntries // rows of text, blank ones too; records of all JSON arrays
	maxRowBytes  = 16 << 20
	maxCells     = 1 << 28 // records times keys, which is the work of reading them
	maxKeptBytes = 2 * refdata.MaxImportBytes
	maxDepth     = 100 // of XML elements
)

// wholeFile is the field of a fault that lies in no one column.
const wholeFile = "file"

func refuse(row int, field, format string, args ...any) error {
	fault := refdata.Fault{Row: row, Field: field, Problem: fmt.Sprintf(format, args...)}
	return &refdata.Error{Code: refdata.ErrInvalid, Message: fault.String(), Faults: []refdata.Fault{fault}, FaultCount: 1}
}

type sizeError struct{ error }

func (e sizeError) Unwrap() []error { return []error{e.error, ErrTooLarge} }

func tooLarge(row int, format string, args ...any) error {
	return sizeError{refuse(row, wholeFile, format, args...)}
}

func tooManyRows() error {
	return tooLarge(0, "has more than %d rows, the most that one import takes", refdata.MaxImportEntries)
}

func tooManyColumns(row int) error { return tooLarge(row, "has more than %d columns", maxColumns) }

// malformed blames a parser's error on the file, unless it is a refusal already.
func malformed(row int, format string, err error) error {
	if errors.Is(err, refdata.ErrInvalid) {
		return err
	}
	return refuse(row, wholeFile, "is damaged, cut off or not valid %s: %.300s", format, err.Error())
}

// quoted lists the names that are not blank, for a message.
func quoted(names []string) string {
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
