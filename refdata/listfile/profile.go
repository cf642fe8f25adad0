package listfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

const (
	// profiledColumns bounds those that are looked at for a code and a label.
	profiledColumns = 200
	// countedCells bounds those that are read to see which columns are filled and unique.
	countedCells = 1_000_000
)

// profile is what the rows show of one column.
type profile struct {
	name  string
	place int
	role  role
	alone bool // its name is only a header's word

	filled                                     float64 // a share of the rows
	distinct                                   float64 // this and the rest are shares of the filled cells
	codeLike, short, lettered, wordy, unspaced float64
}

// measure is a date, a signed number or a long fraction, which may be unique and is no code.
var measure = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|[+-]\d|\d+\.\d{5,}$)`)

// profiles judges the columns by the first rows.
func (p plan) profiles(rows head) (all []profile) {
	for place, name := range p.header.names {
		var cells []string
		for _, r := range rows {
			if r.Cell(place) != "" && r.Kind(place) == table.Plain {
				cells = append(cells, r.Cell(place))
			}
		}
		// Nested objects can bring hundreds of columns that few records have.
		isRare := len(p.header.names) > profiledColumns && 2*len(cells) < len(rows)
		if name == "" || len(cells) == 0 || isRare || p.Implied[name] || len(p.header.matches(name)) != 1 {
			continue
		}
		found := profileOf(cells)
		found.name, found.place = name, place
		found.role, found.alone = roleOf(name)
		found.filled = float64(len(cells)) / float64(len(rows))
		all = append(all, found)
		if len(all) == profiledColumns {
			break
		}
	}
	return all
}

func profileOf(cells []string) profile {
	share := func(test func(string) bool) float64 {
		count := 0
		for _, cell := range cells {
			count += btoi(test(cell))
		}
		return float64(count) / float64(len(cells))
	}
	return profile{
		distinct: float64(len(slices.Compact(slices.Sorted(slices.Values(cells))))) / float64(len(cells)),
		codeLike: share(func(cell string) bool { return looksLikeCode(cell) && !measure.MatchString(cell) }),
		short:    share(func(cell string) bool { return len(cell) <= 4 && hasLetter(cell) }),
		lettered: share(hasLetter),
		wordy: share(func(cell string) bool {
			first, _ := utf8.DecodeRuneInString(cell)
			return hasLetter(cell) && !looksLikeCode(cell) && (unicode.IsLetter(first) || strings.Contains(cell, " "))
		}),
		unspaced: share(func(cell string) bool { return !strings.Contains(cell, " ") && !measure.MatchString(cell) }),
	}
}

// recount finds how full and how unique the columns are further down. One that is
// both in the first rows often is neither later, and as the code it would lose rows.
func (p plan) recount(columns []profile) {
	cells := make([][]string, len(columns))
	rows := 0
	for r, err := range p.Rows {
		if err != nil || rows*len(columns) > countedCells {
			break // reading the file meets the error again
		}
		isData := p.Columns != nil || r.Number > p.lastHeaderRow && !isComment(r) && len(filledCells(r)) >= min(2, len(columns))
		if !isData {
			continue
		}
		rows++
		for i, c := range columns {
			if cell := r.Cell(c.place); cell != "" {
				cells[i] = append(cells[i], cell)
			}
		}
	}
	for i, filled := range cells {
		if len(filled) > 0 {
			slices.Sort(filled)
			columns[i].filled = float64(len(filled)) / float64(rows)
			columns[i].distinct = float64(len(slices.Compact(filled))) / float64(len(filled))
		}
	}
}
