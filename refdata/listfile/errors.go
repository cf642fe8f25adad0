package listfile

import (
	"fmt"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// ErrTooLarge marks the refusal of a file that is past a limit.
var ErrTooLarge = table.ErrTooLarge

// mappingFault is a fault of the mapping as a whole, which fix gets past.
func mappingFault(row int, fix Mapping, format string, args ...any) *refdata.Fault {
	return &refdata.Fault{Row: row, Field: "mapping", Problem: fmt.Sprintf(format, args...), Fix: fix.asFix()}
}
