package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Reads are queries that travel in one round trip. Each method adds one, and
// returns the place where its result will be once they have been sent. A nil
// *Reads has none.
type Reads struct{ queues []func(*pgx.Batch) }

// add gives a query its result. That is emptied each time, since Reads can be sent again.
func add[T any](r *Reads, queue func(b *pgx.Batch, into *T)) *T {
	result := new(T)
	r.queues = append(r.queues, func(b *pgx.Batch) {
		*result = *new(T)
		queue(b, result)
	})
	return result
}

func (r *Reads) queue(b *pgx.Batch) {
	if r == nil {
		return
	}
	for _, queue := range r.queues {
		queue(b)
	}
}

// ReadSet reads a set that has to exist, together with reads.
func ReadSet(ctx context.Context, db DB, key string, reads *Reads) (set reftype.ValueSet, err error) {
	err = send(ctx, db, func(b *pgx.Batch) {
		queueSet(b, key, &set)
		reads.queue(b)
	})
	if err == nil && set.Version == 0 {
		err = refuse.UnknownSet(key)
	}
	return set, Translate(err)
}

// ReadTenant reads a target's set, together with reads from the tenant's tables.
func ReadTenant(ctx context.Context, db DB, target TenantTarget, reads *Reads) (set reftype.ValueSet, err error) {
	err = sendAs(ctx, db, target.Tenant, func(b *pgx.Batch) {
		queueSetWhere(b, target.setIs, target.args(), &set)
		reads.queue(b)
	})
	if err == nil && set.Version == 0 {
		err = target.Missing()
	}
	return set, Translate(err)
}

// A TenantTarget finds the value set of a tenant's read or write.
type TenantTarget struct {
	Tenant string
	// ValueSet is empty where the database has to find it.
	ValueSet string
	// Missing is the refusal for when there is no such set or code.
	Missing func() error

	setIs string // SQL for the set's key, in which $1 is the tenant and $2 is value
	value any
}

func (t TenantTarget) args() args { return args{t.Tenant, t.value} }

// BySetKey names the set itself.
func BySetKey(tenant, key string) TenantTarget {
	return TenantTarget{
		Tenant:   tenant,
		ValueSet: key,
		Missing:  func() error { return refuse.UnknownSet(key) },
		// It mentions $1 so that every target takes the same arguments.
		setIs: `(SELECT $2::text COLLATE "C" WHERE $1::text <> '')`,
		value: searchKey(key),
	}
}

// ByTenantCode names the set of one of the tenant's codes.
func ByTenantCode(tenant string, id uuid.UUID) TenantTarget {
	return TenantTarget{
		Tenant:  tenant,
		Missing: func() error { return refuse.With(reftype.ErrNotFound, "this tenant has no code with the id %s", id) },
		setIs:   `(SELECT set_key FROM acuan.tenant_codes WHERE id = $2 AND tenant_id = $1)`,
		value:   nullID(id),
	}
}
