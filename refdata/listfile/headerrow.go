package listfile

import (
	"slices"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// headerSearch settles which row of a table is its header.
type headerSearch struct {
	table table.Table
	head  head
	opts  Options
}

// planRows plans a table whose header, if it has one, is among its rows.
func planRows(t table.Table, opts Options) (plan, error) {
	given := opts.Mapping.HeaderRow
	if given != nil {
		return planAt(t, *given, opts)
	}
	var remembered plan
	if last := opts.Last.HeaderRow; last != nil && !opts.Mapping.namesColumns() {
		remembered, _ = planAt(t, *last, opts) // the search below meets any error again
		if remembered.reused && remembered.misfit == nil && !remembered.isByPosition() {
			return remembered, nil
		}
		if *last == 0 || remembered.isByPosition() {
			opts.Last = Mapping{} // places fit any file, so names that fit come first
		}
	}
	rows, err := readHead(t, 0)
	if len(rows) == 0 {
		return emptyPlan(t), err
	}
	p := headerSearch{table: t, head: rows, opts: opts}.search()
	switch {
	case p.misfit == nil:
		return p, nil
	case remembered.reused && remembered.misfit == nil:
		return remembered, nil
	}
	return p, err
}

func emptyPlan(t table.Table) plan {
	return plan{Table: t, misfit: &refdata.Fault{Field: table.WholeFile, Problem: "is empty"}}
}

// planAt plans a table whose header is in the row with this number, or in none.
func planAt(t table.Table, number int, opts Options) (plan, error) {
	rows, err := readHead(t, number-1)
	s := headerSearch{table: t, head: rows, opts: opts}
	i := slices.IndexFunc(rows, func(r table.Row) bool { return r.Number == number })
	var p plan
	switch {
	case number == 0 && len(rows) == 0:
		p = emptyPlan(t)
	case number == 0:
		p = s.planWith(table.Row{})
	case i >= 0:
		p = s.planRow(i)
	default:
		p = plan{Table: t, misfit: &refdata.Fault{Row: number, Field: "mapping.headerRow", Problem: "this row is blank, or past the end of the file"}}
	}
	p.mapping.HeaderRow = &number
	if p.misfit != nil {
		return p, err
	}
	return p, nil
}

func (s headerSearch) planWith(header table.Row) plan {
	p := planHeader(s.table, s.head.header(header, s.table.Separator != 0), s.opts)
	p.sample = s.head.after(header.Number)
	p.lastHeaderRow = header.Number
	if p.misfit == nil {
		p.skipFurtherHeaders()
	}
	return p
}

// planRow takes row i for the header, with the row above it if it does not fit alone.
func (s headerSearch) planRow(i int) plan {
	p := s.planWith(s.head[i])
	if p.misfit == nil || !s.opts.Mapping.namesColumns() && !s.opts.Last.namesColumns() {
		return p
	}
	if both, ok := s.head.withRowAbove(i); ok {
		if joined := s.planWith(both); joined.misfit == nil {
			return joined
		}
	}
	return p
}

// search takes the first row that has the mapping's names. Where none has, or
// the mapping goes by places, it takes the row that looks most like a header.
func (s headerSearch) search() plan {
	var closest plan
	for i := range min(len(s.head), headerDepth+1) {
		p := s.planRow(i)
		if p.misfit == nil && p.isByPosition() {
			break
		}
		if p.misfit == nil {
			p.misfit = s.doubt(p, i)
			return p
		}
		if p.namesFound(s.opts) > closest.namesFound(s.opts) && !s.head[i:].startsWithData() {
			closest = p
		}
	}
	i := s.head.likeliestHeader()
	if i < 0 {
		return s.headerless()
	}
	p := s.planRow(i)
	if p.misfit == nil {
		p.misfit = s.doubt(p, i)
	} else if closest.namesFound(s.opts) > p.namesFound(s.opts) {
		return closest
	}
	return p
}

// headerless is the plan of a table that starts with data. It waits for a person to say so.
func (s headerSearch) headerless() plan {
	p := s.planWith(table.Row{})
	i := slices.IndexFunc(p.sample, func(r table.Row) bool { return len(filledCells(r)) > 1 })
	first := s.head[0]
	if i >= 0 {
		first = p.sample[i]
	}
	if len(p.header.lacking(p.mapping)) > 0 {
		s.opts.Mapping = byPlaces(s.opts.Mapping, s.head.header(first, false))
		p = s.planWith(table.Row{})
	}
	p.mapping.HeaderRow = new(0)
	p.misfit = mappingFault(first.Number, p.mapping, "the file seems to have no header, since it starts with a row like the others: %s. Say which row is the header, or that none is",
		table.Quoted(first.Cells))
	return p
}

// byPlaces names the columns of a mapping by their places in a row that is no header after all.
func byPlaces(m Mapping, h header) Mapping {
	return m.renamed(func(name string) string {
		if found := h.matches(name); len(found) > 0 {
			return positionName(found[0])
		}
		return name
	})
}

// doubt is a fault if row i, which fits the mapping, may be data, or has data above it.
// Either would lose codes without a word.
func (s headerSearch) doubt(p plan, i int) *refdata.Fault {
	r, below := s.head[i], p.sample
	code := p.codePlace()
	// A header that the last import had too is one, unless it is a number.
	if below.isLike(r, code) && (!p.reused || !hasLetter(r.Cell(code))) {
		fix := byPlaces(p.mapping, p.header)
		fix.HeaderRow = new(0)
		return mappingFault(r.Number, fix, "this row looks like data, not like a header: %s. Say that the file has no header, or which row is its header", table.Quoted(r.Cells))
	}
	var data []table.Row
	for _, above := range s.head[:i] {
		cell := above.Cell(code)
		if len(filledCells(above)) > 1 && !numbersColumns(above) && looksLikeCode(cell) && below.hasShape(code, cell) && below.isLike(above, code) {
			data = append(data, above)
		}
	}
	if len(data) > 1 || len(data) == 1 && data[0].Number == r.Number-1 {
		return mappingFault(data[0].Number, Mapping{HeaderRow: &r.Number},
			"this row looks like data, but stands above the header in row %d. Move it, or confirm the header's row to leave out all above it", r.Number)
	}
	return nil
}

// skipFurtherHeaders takes for header the rows under it that number the columns, give their units or name them again.
func (p *plan) skipFurtherHeaders() {
	const most = 3
	code := p.codePlace()
	for range most {
		if len(p.sample) == 0 || p.export {
			return
		}
		r, below := p.sample[0], p.sample[1:]
		words, _ := below.headerWordsIn(r)
		role, alone := roleOf(r.Cell(code))
		namesAgain := role != noRole && alone && words > 1 && len(below) > 0 && !below.hasShape(code, r.Cell(code))
		numbers := numbersColumns(r) && len(below) > 0 && hasLetter(below[0].Cell(p.labelPlace()))
		if !namesAgain && !numbers && !givesUnits(r) {
			return
		}
		p.lastHeaderRow = r.Number
		p.sample = below
	}
}
