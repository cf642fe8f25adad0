package refdata

import (
	"strconv"
	"strings"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// rowTable is the SQL of one of the two tables of rows.
type rowTable struct {
	name, history          string
	columns                []string // after them comes set_key, and then tenant_id
	selectRows, selectPast string
	insert, update         string
}

const sharedColumns = "id code parent labels sort_order metadata valid_from valid_to deprecated_at version created_at updated_at "

var (
	baselineRows = newRowTable("acuan.codes", "acuan.code_history", sharedColumns+"import_id provenance successor_id successor_code", "set_key")
	tenantRows   = newRowTable("acuan.tenant_codes", "acuan.tenant_code_history", sharedColumns+"base_code_id", "set_key", "tenant_id")
)

func newRowTable(name, history, columns string, owners ...string) rowTable {
	t := rowTable{name: name, history: history, columns: strings.Fields(columns)}
	list, all := strings.Join(t.columns, ", "), append(strings.Fields(columns), owners...)
	params := make([]string, len(all))
	for i := range all {
		params[i] = "$" + strconv.Itoa(i+1)
	}
	own := len(t.columns)
	const versionParam = "$10"
	where := " WHERE id = $1 AND (" + strings.Join(owners, ", ") + ") = (" + strings.Join(params[own:], ", ") + ")"
	t.selectRows = "SELECT " + list + " FROM " + name
	t.selectPast = "SELECT " + list + " FROM " + history
	t.insert = "INSERT INTO " + name + " (" + strings.Join(all, ", ") + ") VALUES (" + strings.Join(params, ", ") + ")"
	t.update = "WITH kept AS (INSERT INTO " + history + " SELECT *, " + versionParam + "::bigint FROM " + name + where + ") " +
		"UPDATE " + name + " SET (" + strings.Join(t.columns[1:], ", ") + ") = (" + strings.Join(params[1:own], ", ") + ")" + where
	return t
}

// values lists a row's columns, followed by those of its owner.
func (t *rowTable) values(r *row, owner ...any) args {
	labels := make([]storedLabel, len(r.labels))
	for i, l := range r.labels {
		labels[i] = storedLabel(l)
	}
	text, _ := json.Marshal(labels) // checked labels are valid UTF-8
	return append(append(make(args, 0, len(t.columns)+len(owner)),
		nullID(r.id), r.code, nullText(r.parent), string(text), r.sortOrder, string(r.metadata),
		r.from.column(), r.to.column(), r.deprecated.column(), r.version, r.created.column(), r.updated.column(),
		nullID(r.origin), string(r.provenance), nullID(r.successor), nullText(r.successorCode),
	)[:len(t.columns)], owner...)
}

type storedLabel struct {
	Locale      string `json:"locale"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// queueRows appends the rows of a query that starts with selectRows or selectPast.
func queueRows(b *pgx.Batch, sql string, arguments args, into *[]row) {
	var (
		r                     row
		id, origin, successor pgtype.UUID
		parent, successorCode pgtype.Text
		labels                labelsColumn
		metadata, provenance  repeatedColumn
	)
	targets := args{
		&id, &r.code, &parent, &labels, &r.sortOrder, &metadata, &r.from, &r.to, &r.deprecated, &r.version, &r.created, &r.updated,
		&origin, &provenance, &successor, &successorCode,
	}
	queueEach(b, sql, arguments, func(rows pgx.Rows) error {
		if err := rows.Scan(targets[:len(rows.FieldDescriptions())]...); err != nil {
			return err
		}
		r.id, r.origin, r.successor = id.Bytes, origin.Bytes, successor.Bytes
		r.parent, r.successorCode, r.labels = parent.String, successorCode.String, labels.value
		r.metadata, r.provenance = JSON(metadata), Provenance(provenance)
		*into = append(*into, r)
		return nil
	})
}

type labelsColumn struct {
	value   []Label
	scratch []storedLabel
}

func (c *labelsColumn) ScanBytes(text []byte) error {
	if err := json.Unmarshal(text, &c.scratch); err != nil {
		return err
	}
	c.value = make([]Label, len(c.scratch))
	for i, l := range c.scratch {
		// One copy of each tag saves memory, and a cache miss in every look-up.
		l.Locale = unique.Make(l.Locale).Value()
		c.value[i] = Label(l)
	}
	return nil
}

// repeatedColumn shares one string between rows in a run that have the same value.
type repeatedColumn string

func (c *repeatedColumn) ScanBytes(text []byte) error {
	if string(*c) != string(text) {
		*c = repeatedColumn(text)
	}
	return nil
}

func (i instant) column() pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: i.time(), Valid: i != never}
}

func (i *instant) ScanTimestamptz(column pgtype.Timestamptz) error {
	if *i = never; column.Valid {
		*i = instantOf(column.Time)
	}
	return nil
}

func nullID(id uuid.UUID) pgtype.UUID { return pgtype.UUID{Bytes: id, Valid: id != uuid.Nil} }

func nullText[T ~string](s T) pgtype.Text { return pgtype.Text{String: string(s), Valid: s != ""} }

func newID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

// queuePeriods reads the rows of one baseline code.
func queuePeriods(b *pgx.Batch, set, code string, into *[]row) {
	queueRows(b, baselineRows.selectRows+` WHERE set_key = $1 AND code = $2 ORDER BY valid_from`, args{set, searchKey(code)}, into)
}

// queueLineage reads a code and all above it. Of a tenant's codes it reads the
// extensions: nothing in the baseline hangs under them.
func queueLineage(b *pgx.Batch, set, code, tenant string, into *[]row) {
	rows, table, own, arguments := &baselineRows, "acuan.codes", "set_key = $1", args{set, code}
	if tenant != "" {
		rows, table, arguments = &tenantRows, "acuan.tenant_codes", append(arguments, tenant)
		own += " AND tenant_id = $3 AND base_code_id IS NULL"
	}
	// OFFSET 0 keeps each step an index look-up, also before a new set has statistics.
	ofCode := ` WHERE ` + own + ` AND code = name OFFSET 0`
	queueRows(b, `WITH RECURSIVE line (name) AS (
			SELECT $2::text COLLATE "C"
			UNION SELECT parent FROM line, LATERAL (SELECT parent FROM `+table+ofCode+`) step
		) SELECT found.* FROM line, LATERAL (`+rows.selectRows+ofCode+`) found`, arguments, into)
}

// queueSuccessors reads a baseline row and those that follow it.
func queueSuccessors(b *pgx.Batch, set string, id uuid.UUID, into *[]row) {
	queueRows(b, `WITH RECURSIVE chain (link) AS (
			SELECT $2::uuid UNION SELECT successor_id FROM acuan.codes, chain WHERE id = link
		) `+baselineRows.selectRows+` WHERE set_key = $1 AND id = ANY (ARRAY(SELECT link FROM chain))`, args{set, nullID(id)}, into)
}
