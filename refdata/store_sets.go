package refdata

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	setColumns = `key, id, owner_module, name, description, scope, override_policy, validation_schema::text,
		default_locale, time_zone, version, size, created_at, updated_at, deprecated_at`
	selectSets = `SELECT ` + setColumns + ` FROM acuan.value_sets`
)

func scanSet(rows pgx.CollectableRow) (ValueSet, error) { return scanSetAnd(rows) }

// scanSetAnd reads setColumns and the columns that follow them.
func scanSetAnd(rows pgx.CollectableRow, more ...any) (ValueSet, error) {
	var (
		s          ValueSet
		id         pgtype.UUID
		schema     pgtype.Text
		deprecated instant
	)
	err := rows.Scan(append(args{&s.Key, &id, &s.OwnerModule, &s.Name, &s.Description, &s.Scope, &s.OverridePolicy, &schema,
		&s.DefaultLocale, &s.TimeZone, &s.Version, &s.Size, &s.CreatedAt, &s.UpdatedAt, &deprecated}, more...)...)
	s.ID, s.ValidationSchema, s.DeprecatedAt = id.Bytes, JSON(schema.String), deprecated.time()
	s.CreatedAt, s.UpdatedAt = s.CreatedAt.UTC(), s.UpdatedAt.UTC()
	s.derive()
	return s, err
}

// queueSetWhere leaves into as it is if there is no such set.
func queueSetWhere(b *pgx.Batch, keyIs string, arguments args, into *ValueSet) {
	queueEach(b, selectSets+` WHERE key = `+keyIs, arguments, func(rows pgx.Rows) (err error) {
		*into, err = scanSet(rows)
		return err
	})
}

func queueSet(b *pgx.Batch, key string, into *ValueSet) {
	queueSetWhere(b, "$1", args{searchKey(key)}, into)
}

// queueSaveSet follows the journal entry of the change.
func queueSaveSet(b *pgx.Batch, s ValueSet) {
	b.Queue(`INSERT INTO acuan.value_sets AS s VALUES
		($1, $2, $3, $4, $5, $6, $7, $8::text::json, $9, $10, $11, $12, $13, $14, $15, currval('acuan.journal_seq'))
		ON CONFLICT (key) DO UPDATE SET
		(name, description, override_policy, validation_schema, default_locale, time_zone, version, size, updated_at, deprecated_at, seq) =
		($4, $5, $7, excluded.validation_schema, $9, $10, $11, $12, $14, $15, excluded.seq)`,
		s.Key, nullID(s.ID), s.OwnerModule, s.Name, s.Description, string(s.Scope), string(s.OverridePolicy), nullText(s.ValidationSchema),
		s.DefaultLocale, s.TimeZone, s.Version, s.Size, s.CreatedAt, s.UpdatedAt,
		pgtype.Timestamptz{Time: s.DeprecatedAt, Valid: !s.DeprecatedAt.IsZero()})
}

// A set's lock is advisory, because tenants share it and a shared row lock would
// have them all write to one row. It lasts until the transaction ends. What it
// guards must be read in a later statement, which has a newer snapshot.
func lockSetSQL(key string) string { return `pg_advisory_xact_lock(1097037153, hashtext(` + key + `))` }

func lockTenantSQL(key, tenant string) string {
	return `pg_advisory_xact_lock_shared(1097037153, hashtext(` + key + `)), ` +
		`pg_advisory_xact_lock(1097037154, hashtext(` + key + ` || ' ' || ` + tenant + `))`
}
