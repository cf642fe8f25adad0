package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// sourceNotes says what became of a file's rows and columns, and what its reader assumed.
func (out *printer) sourceNotes(file *refdata.SourceFile) {
	if file == nil {
		return
	}
	if file.Account != nil {
		out.account(*file.Account)
	}
	for _, note := range file.Notes {
		out.line("Note: %s", note)
	}
}

func (out *printer) account(a refdata.Account) {
	out.line("Read %s: %d with a code of their own", plural(a.Rows, "row"), a.Codes)
	for _, group := range a.Others {
		var rows []string
		for _, row := range group.Rows {
			rows = append(rows, strconv.Itoa(row))
		}
		what := string(group.Fate)
		if group.Reason != "" {
			what += " (" + group.Reason + ")"
		}
		_, noun, _ := strings.Cut(plural(group.Count, "row"), " ")
		out.line("  %d %s: %s %s", group.Count, what, noun, enumerate(rows, group.Count))
	}
	out.names("Columns not read", a.UnreadColumns)
	out.names("Other lists not read", a.UnreadLists)
}

func (out *printer) names(title string, names []string) {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, fmt.Sprintf("%q", shorten(name)))
	}
	if len(names) > 0 {
		out.line("%s: %s", title, enumerate(quoted, len(names)))
	}
}
