package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
)

// DB is a pool or a transaction.
type DB interface {
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

// readTimeout ends a round trip outside a transaction whose connection has stalled.
// Package pgbound does that for Acuan's own transactions, and a host's are the host's.
const readTimeout = 20 * time.Second

// send runs the statements that queue adds, in one round trip.
func send(ctx context.Context, db DB, queue func(*pgx.Batch)) error {
	if _, pooled := db.(*pgxpool.Pool); pooled {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readTimeout)
		defer cancel()
	}
	var b pgx.Batch
	queue(&b)
	planLongListsAnew(&b)
	return db.SendBatch(ctx, &b).Close()
}

// sendAs is send for statements on a tenant's tables. It leaves a caller's
// transaction in the role that it came in.
func sendAs(ctx context.Context, db DB, tenant string, queue func(*pgx.Batch)) error {
	_, err := enterTenant(ctx, db, tenant, queue)
	return err
}

// sendTo is send or sendAs, as the layer needs.
func sendTo(ctx context.Context, db DB, key layer.Key, queue func(*pgx.Batch)) error {
	if key.Tenant == "" {
		return send(ctx, db, queue)
	}
	return sendAs(ctx, db, key.Tenant, queue)
}

// enterTenant is sendAs, and reports whether a transaction is still in the tenant
// afterwards. It is, unless its role had to step down.
func enterTenant(ctx context.Context, db DB, tenant string, queue func(*pgx.Batch)) (entered bool, err error) {
	var previousRole *string
	err = send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT acuan.enter_tenant($1)`, args{tenant}, &previousRole)
		queue(b)
	})
	tx, inTx := db.(pgx.Tx)
	if inTx && previousRole != nil && err == nil {
		_, err = tx.Exec(ctx, `SELECT set_config('role', $1, true)`, *previousRole)
	}
	return previousRole == nil, err
}

type args = []any

// queueEach calls each for every row of a query.
func queueEach(b *pgx.Batch, sql string, arguments args, each func(pgx.Rows) error) {
	b.Queue(sql, arguments...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := each(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// queueScan reads a query's one row, and leaves into as it is if there is none.
func queueScan(b *pgx.Batch, sql string, arguments args, into ...any) {
	queueEach(b, sql, arguments, func(rows pgx.Rows) error { return rows.Scan(into...) })
}

// queueList appends one item for each row of a query.
func queueList[T any](b *pgx.Batch, sql string, arguments args, into *[]T, scan pgx.RowToFunc[T]) {
	queueEach(b, sql, arguments, func(rows pgx.Rows) error {
		item, err := scan(rows)
		*into = append(*into, item)
		return err
	})
}

// queuePage is queueList for a query that selects one item more than the pager's limit.
// It lowers that limit where the items are too large for one page.
func queuePage[T any](b *pgx.Batch, sql string, arguments args, p *paging.Pager, into *[]T, scan pgx.RowToFunc[T]) {
	bytes := 0
	queueEach(b, sql, arguments, func(rows pgx.Rows) error {
		if bytes > paging.MaxBytes {
			p.Limit = min(p.Limit, len(*into))
		}
		if len(*into) > p.Limit {
			return nil
		}
		for _, value := range rows.RawValues() {
			bytes += len(value)
		}
		item, err := scan(rows)
		*into = append(*into, item)
		return err
	})
}

// searchKey makes text from outside safe to look for: what PostgreSQL
// cannot store matches nothing.
func searchKey(text string) string {
	if !refuse.Storable(text) {
		return ""
	}
	return text
}
