package store

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// rowTable is the SQL of one of the two tables of rows.
type rowTable struct {
	name, history          string
	columns                []column // after them comes set_key, and then tenant_id
	selectRows, selectPast string
	insert, update         string
}

var (
	baselineRows = newRowTable("acuan.codes", "acuan.code_history", baselineColumns, "set_key")
	tenantRows   = newRowTable("acuan.tenant_codes", "acuan.tenant_code_history", tenantColumns, "set_key", "tenant_id")
)

func newRowTable(name, history string, columns []column, owners ...string) rowTable {
	t := rowTable{name: name, history: history, columns: columns}
	names := t.names()
	params := make([]string, len(names)+len(owners))
	for i := range params {
		params[i] = "$" + strconv.Itoa(i+1)
	}
	list := func(words []string) string { return strings.Join(words, ", ") }
	versionParam := params[slices.Index(names, "version")]
	where := " WHERE id = $1 AND (" + list(owners) + ") = (" + list(params[len(names):]) + ")"

	t.selectRows = "SELECT " + list(names) + " FROM " + name
	t.selectPast = "SELECT " + list(names) + " FROM " + history
	t.insert = "INSERT INTO " + name + " (" + list(slices.Concat(names, owners)) + ") VALUES (" + list(params) + ")"
	t.update = "WITH kept AS (INSERT INTO " + history + " SELECT *, " + versionParam + "::bigint FROM " + name + where + ") " +
		"UPDATE " + name + " SET (" + list(names[1:]) + ") = (" + list(params[1:len(names)]) + ")" + where
	return t
}

func (t *rowTable) names() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// values lists a row's columns, followed by those of its owner.
func (t *rowTable) values(r *layer.Row, owner ...any) args {
	values := make(args, 0, len(t.columns)+len(owner))
	for _, c := range t.columns {
		values = append(values, c.value(r))
	}
	return append(values, owner...)
}

// queueRead appends the rows of a query that selects the table's columns.
func (t *rowTable) queueRead(b *pgx.Batch, sql string, arguments args, into *layer.Periods) {
	t.queueEachRow(b, sql, arguments, func(r *layer.Row) error {
		*into = append(*into, *r)
		return nil
	})
}

// queueEachRow calls each for the rows of such a query. The next row overwrites its argument.
func (t *rowTable) queueEachRow(b *pgx.Batch, sql string, arguments args, each func(*layer.Row) error) {
	var r layer.Row
	targets := make(args, len(t.columns))
	for i, c := range t.columns {
		targets[i] = c.target(&r)
	}
	queueEach(b, sql, arguments, func(rows pgx.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		return each(&r)
	})
}

// queueWrite writes one row, and keeps the one that it supersedes.
func (t *rowTable) queueWrite(b *pgx.Batch, before, after *layer.Row, owner ...any) {
	sql := t.update
	if before == nil {
		sql = t.insert
	}
	b.Queue(sql, t.values(after, owner...)...)
}

// rows adds a query of the table's columns to reads.
func (r *Reads) rows(t *rowTable, sql string, arguments ...any) *layer.Periods {
	return add(r, func(b *pgx.Batch, into *layer.Periods) { t.queueRead(b, sql, arguments, into) })
}
