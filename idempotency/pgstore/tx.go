package pgstore

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
)

var (
	// ErrManagedTx is what Commit returns on the transaction from [Tx], having done nothing.
	ErrManagedTx = errors.New("pgstore: this transaction commits with its idempotency record, when the work has succeeded")

	// ErrNested refuses guarded work inside other guarded work on the same pool,
	// since it would wait for a second transaction while holding one.
	ErrNested = errors.New("pgstore: already inside a transaction of this pool; write through Tx, or use idempotency.AfterCommit")
)

// Tx returns the transaction that will hold the record of the work running under ctx.
// It reports false where there is none: the request has no key, its route is not guarded,
// the store is of another kind, or the work is over.
//
// The transaction commits when the work succeeds or has called idempotency.Keep, and rolls
// back otherwise. Commit only returns [ErrManagedTx]. After Rollback nothing can commit,
// so that a success is refused. Begin gives a savepoint as usual.
func Tx(ctx context.Context) (pgx.Tx, bool) {
	if c, ok := pgrecords.ConnFrom[*conn](ctx); ok {
		return &c.work, true
	}
	return nil, false
}

// A workTx is the transaction, or one of its savepoints, as the work sees it. pgx does not see
// a COMMIT that travels in a batch, and would let the work write into the connection's next transaction.
type workTx struct {
	tx   pgx.Tx
	conn *conn
}

// closedTx answers every call with pgx.ErrTxClosed.
var closedTx = func() pgx.Tx {
	var batch pgx.Batch
	batch.BeginTx(pgx.TxOptions{})
	return pgx.FailedBatchResults(&batch, pgx.ErrTxClosed).Tx()
}()

// enter returns the transaction for one call, after which the caller calls leave.
func (w *workTx) enter() pgx.Tx {
	w.conn.mu.Lock()
	if w.conn.closed {
		return closedTx
	}
	return w.tx
}

func (w *workTx) leave() { w.conn.mu.Unlock() }

func (w *workTx) isSavepoint() bool { return w != &w.conn.work }

func (w *workTx) Commit(ctx context.Context) error {
	if !w.isSavepoint() {
		return ErrManagedTx
	}
	defer w.leave()
	return w.enter().Commit(ctx)
}

// Rollback of the whole transaction takes effect when the work returns, since the key stays claimed until then.
func (w *workTx) Rollback(ctx context.Context) error {
	tx := w.enter()
	defer w.leave()
	if w.isSavepoint() || w.conn.closed {
		return tx.Rollback(ctx)
	}
	w.conn.closed, w.conn.rolledBack = true, true
	return nil
}

func (w *workTx) Begin(ctx context.Context) (pgx.Tx, error) {
	defer w.leave()
	savepoint, err := w.enter().Begin(ctx)
	if err != nil {
		return nil, err
	}
	return &workTx{tx: savepoint, conn: w.conn}, nil
}

func (w *workTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	defer w.leave()
	return w.enter().Exec(ctx, sql, args...)
}

func (w *workTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	defer w.leave()
	return w.enter().Query(ctx, sql, args...)
}

func (w *workTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	defer w.leave()
	return w.enter().QueryRow(ctx, sql, args...)
}

func (w *workTx) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	defer w.leave()
	return w.enter().SendBatch(ctx, batch)
}

func (w *workTx) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, source pgx.CopyFromSource) (int64, error) {
	defer w.leave()
	return w.enter().CopyFrom(ctx, table, columns, source)
}

func (w *workTx) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	defer w.leave()
	return w.enter().Prepare(ctx, name, sql)
}

func (w *workTx) LargeObjects() pgx.LargeObjects {
	defer w.leave()
	return w.enter().LargeObjects()
}

func (w *workTx) Conn() *pgx.Conn {
	defer w.leave()
	return w.enter().Conn()
}
