package reftype

import (
	"fmt"
	"strings"
	"time"

	"github.com/acuan/acuan/internal/wire"
)

// A Phrase is a message before it is put into words. An interface with words of its own
// for a [FieldName], a [Window], a [Policy] or [Mismatches] replaces those arguments.
type Phrase struct {
	Format string // as for [fmt.Sprintf]
	Args   []any
}

// FieldName is a field as the HTTP API spells it, where a message names one.
type FieldName string

// Window is the time [From, To), where a message names one. A zero time is an open end.
type Window struct{ From, To time.Time }

func (w Window) String() string {
	from := w.From.UTC().Format(wire.InstantLayout)
	to := w.To.UTC().Format(wire.InstantLayout)
	switch {
	case w.From.IsZero() && w.To.IsZero():
		return "for all time"
	case w.From.IsZero():
		return "until " + to
	case w.To.IsZero():
		return "from " + from
	}
	return "from " + from + " to " + to
}

// A Mismatch is one way in which metadata fails a schema.
type Mismatch struct {
	Path    []string // the keys that lead to the value; none for the whole
	Problem string
}

// Mismatches are all the ways in which one value fails a schema.
type Mismatches []Mismatch

func (list Mismatches) String() string {
	items := make([]string, len(list))
	for i, m := range list {
		items[i] = m.Problem
		if len(m.Path) > 0 {
			items[i] = "'" + strings.Join(m.Path, ".") + "' " + m.Problem
		}
	}
	return fmt.Sprintf("%.500s", strings.Join(items, "; "))
}
