package listfile

import (
	"fmt"
	"slices"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// listedRows bounds the row numbers of one [refdata.RowGroup].
const listedRows = 100

// ledger keeps the [refdata.Account] of a file while it is read.
type ledger struct {
	rows   int
	groups []refdata.RowGroup
}

// advance moves on to a row, and reports whether a workbook has left blank ones out before it.
func (l *ledger) advance(number int) (gap bool) {
	gap = number > l.rows+1
	for blank := l.rows + 1; blank < number; blank++ {
		l.add(blank, refdata.RowBlank, "")
	}
	l.rows = number
	return gap
}

// add accounts for a row that is not a code.
func (l *ledger) add(row int, fate refdata.RowFate, reason string) {
	i := slices.IndexFunc(l.groups, func(g refdata.RowGroup) bool { return g.Fate == fate && g.Reason == reason })
	if i < 0 {
		i = len(l.groups)
		l.groups = append(l.groups, refdata.RowGroup{Fate: fate, Reason: reason})
	}
	group := &l.groups[i]
	group.Count++
	if len(group.Rows) < listedRows {
		group.Rows = append(group.Rows, row)
	}
}

func (l *ledger) count(fate refdata.RowFate) (n int) {
	for _, group := range l.groups {
		if group.Fate == fate {
			n += group.Count
		}
	}
	return n
}

// close is given the number of rows that became entries, merged ones too.
func (l *ledger) close(entries int) *refdata.Account {
	return &refdata.Account{Rows: l.rows, Codes: entries - l.count(refdata.RowMerged), Others: l.groups}
}

// keptNames makes the names of what was left unread fit to keep with an import.
func keptNames(names []string) (kept []string) {
	const most = 1000
	for _, name := range names[:min(len(names), most)] {
		kept = append(kept, printable(name))
	}
	return kept
}

// tally counts things of one kind for a note, and remembers the first.
type tally struct {
	count int
	first []string
}

func (t *tally) add(example string) {
	const examples = 10
	t.count++
	if t.count <= examples {
		t.first = append(t.first, example)
	}
}

func (t tally) String() string {
	if rest := t.count - len(t.first); rest > 0 {
		return fmt.Sprintf("%s and %d more", table.Quoted(t.first), rest)
	}
	return table.Quoted(t.first)
}
