package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// TenantImportWrite saves the steps of a tenant's import.
type TenantImportWrite struct {
	*TenantWrite
	// IsBaselineParent tells the parents that are baseline codes, whose use has to be noted.
	IsBaselineParent func(code string) bool
}

// SaveCommit writes an import's changes, and makes it committed.
func (w TenantImportWrite) SaveCommit(ctx context.Context, i *Import, changes []layer.Change) error {
	return w.saveAll(ctx, bulkWrite{changes: changes, rowOf: w.rowOf, describe: w.advance(w.key(), i, reftype.ImportCommitted)})
}

// SaveRollback puts rows back as they were, times included, and makes the import rolled back.
func (w TenantImportWrite) SaveRollback(ctx context.Context, i *Import, undo []layer.Change) error {
	return w.saveAll(ctx, bulkWrite{changes: undo, rowOf: w.rowAsItWas, describe: w.advance(w.key(), i, reftype.ImportRolledBack)})
}

// SaveDiscard drops an import's list, and makes it discarded.
func (w TenantImportWrite) SaveDiscard(ctx context.Context, i *Import) error {
	return w.saveAll(ctx, bulkWrite{describe: w.advance(w.key(), i, reftype.ImportDiscarded)})
}

// saveAll writes the changes as one revision, and then their journal entry. Either all of
// it is written or none. Rows travel as arrays, since row-level security rules out COPY.
func (w TenantImportWrite) saveAll(ctx context.Context, bulk bulkWrite) error {
	if err := w.CheckLinks(ctx, bulk.changes); err != nil {
		return err
	}
	var created, updated []layer.Row
	var superseded, deleted []pgtype.UUID
	var dropped, added referenceList
	for _, c := range bulk.changes {
		if c.Before != nil {
			superseded = append(superseded, nullID(c.Before.ID))
		}
		if c.After == nil {
			deleted = append(deleted, nullID(c.Before.ID))
			dropped.add(c.Before)
			continue
		}
		r := bulk.rowOf(c)
		if c.Before == nil {
			created = append(created, r)
		} else {
			updated = append(updated, r)
		}
		if c.Before != nil && c.Moves() {
			dropped.add(c.Before)
		}
		if c.Before == nil && r.IsOverride() || c.Moves() && w.IsBaselineParent(r.Parent) {
			added.add(&r)
		}
	}
	const owned = ` WHERE tenant_id = $1 AND set_key = $2 AND id = ANY ($3)`
	tenant := w.By.TenantID
	// What is sent on w.Tx is within the savepoint, since they share a connection.
	return inSavepoint(ctx, w.Tx, func(pgx.Tx) error {
		var finished time.Time
		err := w.send(ctx, func(b *pgx.Batch) {
			b.Queue(`INSERT INTO acuan.tenant_code_history SELECT *, $4::bigint FROM acuan.tenant_codes`+owned, tenant, w.Set.Key, superseded, w.Version)
			b.Queue(`DELETE FROM acuan.tenant_codes`+owned, tenant, w.Set.Key, deleted)
			b.Queue(updateTenantRows, append(args{tenant, w.Set.Key}, tenantRows.arrays(updated)...)...)
			b.Queue(insertTenantRows, append(args{tenant, w.Set.Key}, tenantRows.arrays(created)...)...)
			dropped.queueDrop(b, w.Set.Key)
			added.queueAdd(b, w.Set.Key)
			queueClock(b, &finished)
		})
		if err != nil {
			return err
		}
		w.Now = Later(finished, w.Now) // the revision is dated as near to its commit as can be
		w.State.Size += len(created) - len(deleted)
		return w.send(ctx, func(b *pgx.Batch) {
			e := bulk.describe(b)
			e.Codes = changedCodes(bulk.changes)
			if len(bulk.changes) > 0 {
				w.raise()
			}
			w.queueRecord(b, e)
		})
	})
}

var insertTenantRows, updateTenantRows = bulkSQL(&tenantRows)

// bulkSQL makes statements that take a tenant, a set and then an array for each column.
func bulkSQL(t *rowTable) (insert, update string) {
	arrays := make([]string, len(t.columns))
	for i, c := range t.columns {
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+3, c.sqlType)
	}
	names := t.names()
	all := strings.Join(names, ", ")
	given := "unnest(" + strings.Join(arrays, ", ") + ") given (" + all + ")"
	insert = "INSERT INTO " + t.name + " (tenant_id, set_key, " + all + ") SELECT $1, $2, * FROM " + given
	update = "UPDATE " + t.name + " stored SET (" + strings.Join(names[1:], ", ") + ") = (given." + strings.Join(names[1:], ", given.") + ")" +
		" FROM " + given + " WHERE tenant_id = $1 AND set_key = $2 AND stored.id = given.id"
	return insert, update
}

// arrays returns the rows as one array for each column.
func (t *rowTable) arrays(rows []layer.Row) args {
	arrays := make(args, len(t.columns))
	for n, c := range t.columns {
		values := make([]any, len(rows))
		for i := range rows {
			values[i] = c.value(&rows[i])
		}
		arrays[n] = values
	}
	return arrays
}

// A referenceList is the uses that some of a tenant's rows make of baseline codes.
type referenceList struct {
	codes            []string
	holders, periods []pgtype.UUID
}

func (l *referenceList) add(r *layer.Row) {
	code := r.Parent
	if r.Origin != uuid.Nil {
		code = r.Code
	}
	l.codes = append(l.codes, code)
	l.holders = append(l.holders, nullID(r.ID))
	l.periods = append(l.periods, nullID(r.Origin))
}

func (l *referenceList) queueAdd(b *pgx.Batch, set string) {
	b.Queue(`INSERT INTO acuan.code_references SELECT $1, * FROM unnest($2::text[], $3::uuid[], $4::uuid[])`, set, l.codes, l.holders, l.periods)
}

func (l *referenceList) queueDrop(b *pgx.Batch, set string) {
	b.Queue(`DELETE FROM acuan.code_references WHERE set_key = $1 AND (code, holder) IN (SELECT * FROM unnest($2::text[], $3::uuid[]))`,
		set, l.codes, l.holders)
}
