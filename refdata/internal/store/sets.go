package store

import (
	"cmp"
	"context"
	"iter"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/reftype"
)

const (
	setColumns = `key, id, owner_module, name, description, scope, override_policy, validation_schema::text,
		default_locale, time_zone, version, size, created_at, updated_at, deprecated_at, links::text`
	selectSets = `SELECT ` + setColumns + ` FROM acuan.value_sets`
)

func scanSet(rows pgx.CollectableRow) (reftype.ValueSet, error) { return scanSetAnd(rows) }

// scanSetAnd reads setColumns and the columns that follow them.
func scanSetAnd(rows pgx.CollectableRow, more ...any) (reftype.ValueSet, error) {
	var s reftype.ValueSet
	var deprecated layer.Instant
	targets := args{
		&s.Key, (*idTarget)(&s.ID), &s.OwnerModule, &s.Name, &s.Description, &s.Scope, &s.OverridePolicy,
		(*textTarget)(&s.ValidationSchema), &s.DefaultLocale, &s.TimeZone, &s.Version, &s.Size,
		&s.CreatedAt, &s.UpdatedAt, (*instantTarget)(&deprecated), (*linksTarget)(&s.Links),
	}
	err := rows.Scan(append(targets, more...)...)
	s.DeprecatedAt = deprecated.Time()
	s.CreatedAt = s.CreatedAt.UTC()
	s.UpdatedAt = s.UpdatedAt.UTC()
	layer.DeriveStatus(&s)
	return s, err
}

// queueSetWhere leaves into as it is if there is no such set.
func queueSetWhere(b *pgx.Batch, keyIs string, arguments args, into *reftype.ValueSet) {
	queueEach(b, selectSets+` WHERE key = `+keyIs, arguments, func(rows pgx.Rows) (err error) {
		*into, err = scanSet(rows)
		return err
	})
}

func queueSet(b *pgx.Batch, key string, into *reftype.ValueSet) {
	queueSetWhere(b, "$1", args{searchKey(key)}, into)
}

// queueSaveSet follows the journal entry of the change.
func queueSaveSet(b *pgx.Batch, s reftype.ValueSet) {
	b.Queue(`INSERT INTO acuan.value_sets AS s VALUES
		($1, $2, $3, $4, $5, $6, $7, $8::text::json, $9, $10, $11, $12, $13, $14, $15, currval('acuan.journal_seq'), $16::text::json)
		ON CONFLICT (key) DO UPDATE SET
		(name, description, override_policy, validation_schema, default_locale, time_zone, version, size, updated_at, deprecated_at, seq, links) =
		($4, $5, $7, excluded.validation_schema, $9, $10, $11, $12, $14, $15, excluded.seq, excluded.links)`,
		s.Key, nullID(s.ID), s.OwnerModule, s.Name, s.Description, string(s.Scope), string(s.OverridePolicy), nullText(s.ValidationSchema),
		s.DefaultLocale, s.TimeZone, s.Version, s.Size, s.CreatedAt, s.UpdatedAt,
		pgtype.Timestamptz{Time: s.DeprecatedAt, Valid: !s.DeprecatedAt.IsZero()}, linksValue(s.Links))
}

// SetFilter picks value sets. An empty field picks all.
type SetFilter struct {
	Scope  reftype.Scope
	Status reftype.Status
	Search string
}

// setsMatching takes a filter's args as $1 to $3.
const setsMatching = ` WHERE $1 IN ('', scope) AND ($2 = '' OR (deprecated_at IS NULL) = ($2 = 'active'))
	AND (strpos(key, lower($3) COLLATE "C") > 0 OR strpos(lower(name), lower($3)) > 0)`

func (f SetFilter) args() args { return args{string(f.Scope), string(f.Status), f.Search} }

// CountSets counts the value sets that a filter picks.
func CountSets(ctx context.Context, db DB, filter SetFilter) (count int, err error) {
	err = send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT count(*) FROM acuan.value_sets`+setsMatching, filter.args(), &count)
	})
	return count, Translate(err)
}

// CountCodes counts a set's codes, each once, and says at which version.
func CountCodes(ctx context.Context, db DB, key string) (count int, at layer.Stamp, err error) {
	var set reftype.ValueSet
	err = send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT version, updated_at, (SELECT count(DISTINCT code) FROM acuan.codes WHERE set_key = $1)
			FROM acuan.value_sets WHERE key = $1`, args{key}, &set.Version, &set.UpdatedAt, &count)
	})
	return count, layer.SetStamp(set), Translate(err)
}

// ListSets returns a page of value sets, newest first.
func ListSets(ctx context.Context, db DB, filter SetFilter, p paging.Pager) (reftype.Page[reftype.ValueSet], error) {
	var sets []reftype.ValueSet
	created, key := p.OlderThan()
	err := send(ctx, db, func(b *pgx.Batch) {
		queuePage(b, selectSets+setsMatching+` AND (created_at, key) < ($4, $5) ORDER BY created_at DESC, key DESC LIMIT $6`,
			append(filter.args(), created, key, p.Limit+1), &p, &sets, scanSet)
	})
	place := func(s reftype.ValueSet) paging.Position {
		return paging.Position{Rank: s.CreatedAt.UnixMicro(), Code: s.Key}
	}
	return paging.PageOf(p, sets, place), Translate(err)
}

// SetExists reports whether there is a value set with a key.
func SetExists(ctx context.Context, db DB, key string) (exists bool, err error) {
	err = send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT EXISTS (SELECT FROM acuan.value_sets WHERE key = $1)`, args{key}, &exists)
	})
	return exists, err
}

// EachTenant visits the layer of every tenant that has written to a set, each read as
// that tenant. A transaction is afterwards in the tenant that it was in before.
func EachTenant(ctx context.Context, db DB, key string, visit func(tenant string, own *layer.Overlay) error) error {
	var tenants []string
	var entered string
	err := send(ctx, db, func(b *pgx.Batch) {
		queueList(b, `SELECT tenant_id FROM acuan.tenant_revisions WHERE set_key = $1`, args{key}, &tenants, pgx.RowTo[string])
		queueScan(b, `SELECT coalesce(current_setting('acuan.tenant_id', true), '')`, nil, &entered)
	})
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		var own *layer.Overlay
		own, err = LoadOverlay(ctx, db, layer.Key{Set: key, Tenant: tenant})
		if err == nil {
			err = visit(tenant, own)
		}
		if err != nil {
			break
		}
	}
	return cmp.Or(err, send(ctx, db, func(b *pgx.Batch) { b.Queue(`SELECT set_config('acuan.tenant_id', $1, true)`, entered) }))
}

// Overlays is EachTenant for a reader that must not learn whose each layer is.
func Overlays(ctx context.Context, db DB, key string) iter.Seq2[*layer.Overlay, error] {
	return func(yield func(*layer.Overlay, error) bool) {
		more := true
		err := EachTenant(ctx, db, key, func(_ string, own *layer.Overlay) error {
			more = more && yield(own, nil)
			return nil
		})
		if err != nil && more {
			yield(nil, err)
		}
	}
}
