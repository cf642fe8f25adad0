package inventory

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A column is a name that this package declared. Only columns are written into SQL:
// a name from a request must pass through table.column, and a value through query.bind.
type column string

func (t *table) column(name string) (column, bool) {
	return column(name), slices.Contains(t.columns, column(name))
}

func join(columns []column, separator string, sql func(column) string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = sql(c)
	}
	return strings.Join(parts, separator)
}

// A query is a statement on some rows of one tenant. It runs once, after any counts.
type query struct {
	*table
	r          *request
	conditions string
	args       []any
	order      string
	shown      []column
	extra      string // further arguments of json_build_object, each pair ending in a comma

	filters int      // how many conditions the client gave
	records []string // the locks of the records that they name
}

// of begins every statement, so none can forget the tenant.
func (t *table) of(r *request) *query {
	return &query{table: t, r: r, conditions: "tenant_id = $1", args: []any{r.tenant}, order: string(t.key), shown: t.columns}
}

func (q *query) bind(value string) string {
	q.args = append(q.args, value)
	return fmt.Sprintf("$%d", len(q.args))
}

func (q *query) with(c column, value string) *query {
	q.conditions += fmt.Sprintf(" AND %s = %s", c, q.bind(value))
	return q
}

// run adds the shown columns to the end of a statement. PostgreSQL writes the JSON, so numerics keep their digits.
func (q *query) run(before, after string) ([]record, error) {
	pairs := join(q.shown, ", ", func(c column) string {
		if c == "created_at" || c == "updated_at" {
			return fmt.Sprintf(`'%s', to_char(%[1]s AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`, c)
		}
		return fmt.Sprintf("'%s', %[1]s", c)
	})
	rows, _ := q.r.tx.Query(q.r.Context(), before+" json_build_object("+strings.TrimSuffix(q.extra+pairs, ",")+") "+after, q.args...)
	return pgx.CollectRows(rows, pgx.RowTo[record])
}

func (q *query) list(limit, offset int) ([]record, error) {
	return q.run("SELECT", fmt.Sprintf("FROM %s WHERE %s ORDER BY %s LIMIT %s OFFSET %s",
		q.name, q.conditions, q.order, q.bind(fmt.Sprint(limit)), q.bind(fmt.Sprint(offset))))
}

func (q *query) count() (n int, err error) {
	err = q.r.tx.QueryRow(q.r.Context(), "SELECT count(*) FROM "+q.name+" WHERE "+q.conditions, q.args...).Scan(&n)
	return n, err
}

// source returns the columns that rec has, and a SELECT of its values in their types.
func (q *query) source(rec record) (names, values string) {
	present := slices.DeleteFunc(slices.Clone(q.columns), func(c column) bool { return rec[c] == nil })
	names = join(present, ", ", func(c column) string { return string(c) })
	return names, fmt.Sprintf("%s FROM jsonb_populate_record(NULL::%s, %s)", names, q.name, q.bind(string(encode(rec))))
}

func (q *query) insert(rec record) (record, error) {
	names, values := q.source(rec)
	return q.one(q.run(fmt.Sprintf("INSERT INTO %s (tenant_id, %s) SELECT $1, %s RETURNING", q.name, names, values), ""))
}

// patch sets the columns that rec has and no others, so two updates of different fields both last.
func (q *query) patch(rec record) (record, error) {
	names, values := q.with(q.key, rec.text(q.key)).source(rec)
	return q.set(fmt.Sprintf("(%s) = (SELECT %s)", names, values))
}

func (q *query) set(assignments string) (record, error) {
	return q.one(q.run(fmt.Sprintf("UPDATE %s SET %s WHERE %s RETURNING", q.name, assignments, q.conditions), ""))
}

func (q *query) remove() ([]record, error) {
	return q.run("DELETE FROM "+q.name+" WHERE "+q.conditions+" RETURNING", "")
}

func (t *table) one(rows []record, err error) (record, error) {
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, refuse(http.StatusNotFound, "Data not found", t.resource+" data not found")
	}
	return rows[0], nil
}
