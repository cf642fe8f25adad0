package listfile

import (
	"cmp"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// dateColumn reads one column of dates and learns its order on the way.
type dateColumn struct {
	column int
	isEnd  bool

	shown   orders
	waiting []waitingDate
	known   map[string]reading // lists repeat few dates many times
}

// orders says which orders some date could only be read in.
type orders struct{ dayFirst, monthFirst bool }

// waitingDate is one that the rest of the file has to settle.
type waitingDate struct {
	entry int
	text  string
}

func (c *dateColumn) read(text string) (reading, error) {
	const mostKnown = 1 << 15
	if r, ok := c.known[text]; ok {
		return r, nil
	}
	r, err := parseDate(text, c.isEnd)
	if err == nil && len(c.known) < mostKnown {
		if c.known == nil {
			c.known = map[string]reading{}
		}
		c.known[strings.Clone(text)] = r
	}
	return r, err
}

func (m *mapper) readDate(c *dateColumn) (date patch.Field[refdata.Date]) {
	if c.column < 0 {
		return date
	}
	text := m.text(c.column)
	if meansNoDate(text) {
		return patch.Null[refdata.Date]()
	}
	r, err := c.read(text)
	switch order := m.mapping.DateOrder; {
	case err != nil:
		m.cellFault(c.column, "%s", err)
	case order != "" && r.in(order).IsZero():
		m.cellFault(c.column, "%.40q is not a %s date, as --date-order says it is", text, order)
	case order != "" || r.dayFirst == r.monthFirst:
		return patch.Value(r.in(order))
	case r.monthFirst.IsZero():
		c.shown.dayFirst = true
		return patch.Value(r.dayFirst)
	case r.dayFirst.IsZero():
		c.shown.monthFirst = true
		return patch.Value(r.monthFirst)
	default:
		c.waiting = append(c.waiting, waitingDate{m.count, m.kept.keep(text)})
	}
	return date
}

// settleDates gives the dates that could be read either way the order that
// their column shows or, where it shows none, that of the other column.
func (m *mapper) settleDates(entries []refdata.Entry) {
	for _, pair := range [][2]*dateColumn{{&m.from, &m.to}, {&m.to, &m.from}} {
		c := pair[0]
		if len(c.waiting) == 0 {
			continue
		}
		name, shown := m.header.names[c.column], cmp.Or(c.shown, pair[1].shown)
		if shown.dayFirst == shown.monthFirst {
			cause := "no other date settles it"
			if shown.dayFirst {
				cause = "the file has dates of both kinds"
			}
			for _, w := range c.waiting {
				m.fault(entries[w.entry].Row, name, "%.40q could be day-first or month-first, and %s: give --date-order %s or %s, or write it as YYYY-MM-DD", w.text, cause, DayFirst, MonthFirst)
			}
			continue
		}
		order := DayFirst
		if shown.monthFirst {
			order = MonthFirst
		}
		m.note("The dates in %.80q are read %s, as other dates in the file can only be.", name, order)
		for _, w := range c.waiting {
			r, _ := c.read(w.text) // it was read before
			if c.isEnd {
				entries[w.entry].ValidTo = patch.Value(r.in(order))
			} else {
				entries[w.entry].ValidFrom = patch.Value(r.in(order))
			}
		}
	}
}
