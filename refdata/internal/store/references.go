package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// A referenceHolder is a tenant's code or selection, which can refer to baseline codes.
type referenceHolder struct {
	set string
	id  uuid.UUID
}

// queueAdd notes a use of the codes. period, unless it is nil, is the very row that is used.
func (h referenceHolder) queueAdd(b *pgx.Batch, codes []string, period uuid.UUID) {
	b.Queue(`INSERT INTO acuan.code_references SELECT $1, unnest($2::text[]), $3, $4`, h.set, codes, nullID(h.id), nullID(period))
}

func (h referenceHolder) queueDrop(b *pgx.Batch, codes []string) {
	b.Queue(`DELETE FROM acuan.code_references WHERE set_key = $1 AND code = ANY ($2) AND holder = $3`, h.set, codes, nullID(h.id))
}

// A caller's transaction above READ COMMITTED may read from a snapshot older than
// the set's lock. Two writes to one layer then fail on the row that holds its
// version. A tenant's write and a baseline write share no row, so each looks at
// the other's layer from outside the transaction.

// snapshotIsFixed is SQL for whether the transaction keeps its first snapshot.
const snapshotIsFixed = `current_setting('transaction_isolation') IN ('repeatable read', 'serializable')`

// RequireLatest refuses a set, read from a fixed snapshot, that has changed since.
func (s *Source) RequireLatest(ctx context.Context, set reftype.ValueSet) error {
	latest, err := ReadSet(ctx, s.pool, set.Key, nil)
	if latest.Version > set.Version {
		return OutdatedSnapshot(set.Key)
	}
	if errors.Is(err, reftype.ErrNotFound) {
		return nil // the transaction itself has made the set
	}
	return err
}

// RequireLatestTenants refuses a fixed snapshot that lacks a tenant's write to a set.
func (s *Source) RequireLatestTenants(ctx context.Context, db DB, set string) error {
	var fixed bool
	err := send(ctx, db, func(b *pgx.Batch) { queueScan(b, `SELECT `+snapshotIsFixed, nil, &fixed) })
	if err != nil || !fixed {
		return err
	}
	latest, err := tenantRevisions(ctx, s.pool, set)
	if err != nil {
		return err
	}
	seen, err := tenantRevisions(ctx, db, set)
	if err != nil {
		return err
	}
	for tenant, revision := range latest {
		if seen[tenant] < revision {
			return OutdatedSnapshot(set)
		}
	}
	return nil
}

func tenantRevisions(ctx context.Context, db DB, set string) (map[string]int64, error) {
	revisions := map[string]int64{}
	err := send(ctx, db, func(b *pgx.Batch) {
		queueEach(b, `SELECT tenant_id, revision FROM acuan.tenant_revisions WHERE set_key = $1`, args{set}, func(rows pgx.Rows) error {
			var tenant string
			var revision int64
			err := rows.Scan(&tenant, &revision)
			revisions[tenant] = revision
			return err
		})
	})
	return revisions, err
}

// OutdatedSnapshot asks the caller to begin its transaction anew.
func OutdatedSnapshot(key string) error {
	return refuse.Unavailable(refuse.With(reftype.ErrStaleEdit, "the transaction's snapshot is older than value set %q", key))
}

// References lists tenants' uses of the codes, by code, also those that tx cannot see yet.
func (s *Source) References(ctx context.Context, tx pgx.Tx, set string, codes []string) (found []layer.Reference, err error) {
	if len(codes) == 0 {
		return nil, nil
	}
	queue := func(b *pgx.Batch) {
		queueList(b, `SELECT DISTINCT code, code_id FROM acuan.code_references WHERE set_key = $1 AND code = ANY ($2)`,
			args{set, codes}, &found, scanReference)
	}
	var fixed bool
	err = send(ctx, tx, func(b *pgx.Batch) {
		queueScan(b, `SELECT `+snapshotIsFixed, nil, &fixed)
		queue(b)
	})
	if err == nil && fixed {
		err = send(ctx, s.pool, queue)
	}
	slices.SortFunc(found, func(a, b layer.Reference) int { return cmp.Compare(a.Code, b.Code) })
	return found, err
}

func scanReference(rows pgx.CollectableRow) (r layer.Reference, err error) {
	err = rows.Scan(&r.Code, (*idTarget)(&r.Period))
	return r, err
}
