package refdata

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// batcher is a pool or a transaction. Statements travel in batches, since round
// trips are most of what a small write costs.
type batcher interface {
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

// send runs the statements that queue adds, in one round trip.
func send(ctx context.Context, db batcher, queue func(*pgx.Batch)) error {
	var b pgx.Batch
	queue(&b)
	return db.SendBatch(ctx, &b).Close()
}

// sendAs is send for statements on a tenant's tables. It leaves a caller's
// transaction in the role that it came in.
func sendAs(ctx context.Context, db batcher, tenant string, queue func(*pgx.Batch)) error {
	_, err := enterTenant(ctx, db, tenant, queue)
	return err
}

// enterTenant is sendAs, and reports whether a transaction is still in the tenant
// afterwards, as it is unless its role had to step down.
func enterTenant(ctx context.Context, db batcher, tenant string, queue func(*pgx.Batch)) (entered bool, err error) {
	var previousRole *string
	err = send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT acuan.enter_tenant($1)`, args{tenant}, &previousRole)
		queue(b)
	})
	if tx, inTx := db.(pgx.Tx); inTx && previousRole != nil && err == nil {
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

// atomically runs fn in a transaction or, inside one, a savepoint.
func atomically(ctx context.Context, begin func(context.Context) (pgx.Tx, error), fn func(pgx.Tx) error) error {
	tx, err := begin(ctx)
	if err != nil {
		return err
	}
	defer func() {
		// A cancelled caller must still get its transaction back whole.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = tx.Rollback(ctx)
	}()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// translate marks the failures that trying again can cure as ErrUnavailable.
func translate(err error) error {
	if _, refused := errors.AsType[*Error](err); err == nil || refused || !transient(err) {
		return err
	}
	return unavailable(err)
}

func unavailable(cause error) error {
	return &Error{Code: ErrUnavailable, Message: "the database is unavailable or busy; try again", cause: cause}
}

func transient(err error) bool {
	if reply, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, rollback, resources, lock not available, shutdown, read-only.
		for _, class := range []string{"08", "40", "53", "55P03", "57", "25006"} {
			if strings.HasPrefix(reply.Code, class) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// searchKey makes text from outside safe to look for: what PostgreSQL
// cannot store matches nothing.
func searchKey(text string) string {
	if !storable(text) {
		return ""
	}
	return text
}
