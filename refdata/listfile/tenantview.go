package listfile

import (
	"maps"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// An export of a tenant's view names the tenant in each row, so that nobody takes it for the baseline.
const (
	viewOfColumn = "view_of_tenant"
	viewOfKey    = "viewOfTenant" // in JSON
)

// expectViewOf keeps that column from being reported as unread.
func expectViewOf(tables []table.Table) {
	for i := range tables {
		implied := map[string]bool{viewOfColumn: true, viewOfKey: true}
		maps.Copy(implied, tables[i].Implied)
		tables[i].Implied = implied
	}
}

// viewOf returns the tenant whose view the file is an export of, if it is one.
func (p plan) viewOf() string {
	name := p.header.first(viewOfColumn)
	if name == "" {
		return ""
	}
	place := p.header.column(name).place()
	for r, err := range p.Rows {
		if err == nil && r.Number > p.lastHeaderRow && r.Cell(place) != "" {
			return strings.Clone(r.Cell(place))
		}
	}
	return ""
}
