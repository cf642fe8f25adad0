package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// erasedActor stands in the baseline's journal for the people of an erased tenant.
const erasedActor = "erased"

// Every write of a tenant holds this lock shared, whatever its set. An erasure holds
// it alone, so that no write which began before can commit after it.
const (
	tenantLockKey  = `1097037155, hashtext($1)`
	holdOffErasure = `pg_advisory_xact_lock_shared(` + tenantLockKey + `)`
	holdOffWrites  = `pg_advisory_xact_lock(` + tenantLockKey + `)`
)

// EraseTenant deletes a tenant's rows, takes its people's names off the baseline's
// journal, and has every node drop what it holds. tx must be READ COMMITTED.
func EraseTenant(ctx context.Context, tx pgx.Tx, by reftype.Actor, tenant string) (erased reftype.Erasure, err error) {
	err = inSavepoint(ctx, tx, func(tx pgx.Tx) error {
		var fixed bool
		var now time.Time
		var ownTimeout string
		err := send(ctx, tx, func(b *pgx.Batch) {
			queueScan(b, `SELECT `+snapshotIsFixed+`, current_setting('lock_timeout')`, nil, &fixed, &ownTimeout)
			b.Queue(`SET LOCAL lock_timeout = '10s'`) // the tenant's later writes queue up behind this wait
			b.Queue(`SELECT `+holdOffWrites, tenant)
			queueClock(b, &now)
		})
		if err != nil {
			return err
		}
		if fixed {
			return errors.New("refdata: a tenant can be erased only under READ COMMITTED, since an older snapshot hides its latest rows")
		}
		if err := sendAs(ctx, tx, tenant, func(b *pgx.Batch) { queueDeletions(b, tenant, &erased) }); err != nil {
			return err
		}
		// The record names the tenant by a digest, which shows that it was erased to whoever knows its id.
		erased.ID = uuid.NewSHA1(uuid.NameSpaceURL, []byte("urn:acuan:tenant:"+tenant))
		record := JournalEntry{Type: reftype.EventTenantErased, Resource: erased.ID, Codes: []string{}, By: by, At: now}
		return send(ctx, tx, func(b *pgx.Batch) {
			record.queue(b, reftype.ValueSet{})
			b.Queue(`UPDATE acuan.journal SET (tenant_id, actor, actor_name, correlation_id) = ('', $2, NULL, '') WHERE tenant_id = $1`, tenant, erasedActor)
			b.Queue(`UPDATE acuan.continuity SET generation = generation + 1`)
			b.Queue(`SELECT set_config('lock_timeout', $1, true)`, ownTimeout)
		})
	})
	if replyWith(err, insufficientPrivilege) != nil {
		err = fmt.Errorf("refdata: this role may not delete history; erase the tenant as the owner of the tables: %w", err)
	}
	return erased, err
}

func queueDeletions(b *pgx.Batch, tenant string, erased *reftype.Erasure) {
	deleteFrom := func(table string, count *int) {
		b.Queue(`DELETE FROM acuan.`+table+` WHERE tenant_id = $1`, tenant).Exec(func(tag pgconn.CommandTag) error {
			*count = int(tag.RowsAffected())
			return nil
		})
	}
	var uncounted int
	b.Queue(`DELETE FROM acuan.code_references WHERE (set_key, holder) IN (
		SELECT set_key, id FROM acuan.tenant_codes WHERE tenant_id = $1
		UNION SELECT set_key, id FROM acuan.tenant_selections WHERE tenant_id = $1)`, tenant)
	deleteFrom("tenant_codes", &erased.Codes)
	deleteFrom("tenant_code_history", &uncounted)
	deleteFrom("tenant_selections", &uncounted)
	deleteFrom("tenant_imports", &uncounted)
	deleteFrom("tenant_journal", &erased.AuditRecords)
	deleteFrom("tenant_revisions", &erased.ValueSets)
}

// checkNotErased refuses to store what was read of a tenant before its erasure, and
// holds off an erasure until tx ends.
func checkNotErased(ctx context.Context, tx pgx.Tx, key layer.Key, revisionRead int64) error {
	var reads Reads
	state := reads.TenantState(key.Tenant, key.Set)
	err := sendTo(ctx, tx, key, func(b *pgx.Batch) {
		b.Queue(`SELECT `+holdOffErasure, key.Tenant)
		reads.queue(b)
	})
	if err == nil && state.Revision < revisionRead {
		return refuse.With(reftype.ErrImportStale, "the tenant was erased while the list was being checked")
	}
	return err
}
