package listfile

import (
	"cmp"
	"fmt"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/dates"
)

// dateColumn reads one column of dates and learns its order on the way.
type dateColumn struct {
	column
	isEnd bool

	shown   orders
	waiting []waitingDate
	known   map[string]dates.Reading // lists repeat few dates many times
}

func (o DateOrder) of(r dates.Reading) refdata.Date {
	if o == MonthFirst {
		return r.MonthFirst
	}
	return r.DayFirst
}

// orders says which orders some date could only be read in.
type orders struct{ dayFirst, monthFirst bool }

// waitingDate is one that the rest of the file has to settle.
type waitingDate struct {
	entry int
	text  string
}

func (c *dateColumn) parse(text string) (dates.Reading, error) {
	const mostKnown = 1 << 15
	if r, ok := c.known[text]; ok {
		return r, nil
	}
	r, err := dates.Parse(text, c.isEnd)
	if err == nil && len(c.known) < mostKnown {
		if c.known == nil {
			c.known = map[string]dates.Reading{}
		}
		c.known[text] = r
	}
	return r, err
}

func (m *mapper) readDate(c *dateColumn) (date patch.Field[refdata.Date]) {
	if !c.isMapped() {
		return date
	}
	text := m.text(&c.column)
	if isPlaceholder(text) {
		return patch.Null[refdata.Date]()
	}
	r, err := c.parse(text)
	switch order := m.mapping.DateOrder; {
	case err != nil:
		m.cellFault(c.name, "%s", err)
	case order != "" && order.of(r).IsZero():
		m.cellFault(c.name, "%.40q is not a %s date, as the mapping says it is", text, order)
	case order != "" || r.DayFirst == r.MonthFirst:
		return patch.Value(order.of(r))
	case r.MonthFirst.IsZero():
		c.shown.dayFirst = true
		return patch.Value(r.DayFirst)
	case r.DayFirst.IsZero():
		c.shown.monthFirst = true
		return patch.Value(r.MonthFirst)
	default:
		c.waiting = append(c.waiting, waitingDate{entry: len(m.entries) - 1, text: text})
	}
	return date
}

// settleDates gives the dates that could be read either way the order that
// their column shows or, where it shows none, that of the other column.
func (m *mapper) settleDates() {
	for _, pair := range [][2]*dateColumn{{&m.from, &m.to}, {&m.to, &m.from}} {
		c := pair[0]
		if len(c.waiting) == 0 {
			continue
		}
		name, shown := c.name, cmp.Or(c.shown, pair[1].shown)
		if shown.dayFirst == shown.monthFirst {
			cause := "no other date settles it"
			if shown.dayFirst {
				cause = "the file has dates of both kinds"
			}
			for _, w := range c.waiting {
				m.fault(refdata.Fault{
					Row: m.entries[w.entry].Row, Field: name, Fix: Mapping{DateOrder: DayFirst}.asFix(),
					Problem: fmt.Sprintf("%.40q could be day-first or month-first, and %s: say which, or write it as YYYY-MM-DD", w.text, cause),
				})
			}
			continue
		}
		order := DayFirst
		if shown.monthFirst {
			order = MonthFirst
		}
		m.note("The dates in %.80q are read %s, as other dates in the file can only be.", name, order)
		for _, w := range c.waiting {
			r, _ := c.parse(w.text) // it was read before
			if c.isEnd {
				m.entries[w.entry].ValidTo = patch.Value(order.of(r))
			} else {
				m.entries[w.entry].ValidFrom = patch.Value(order.of(r))
			}
		}
	}
}
