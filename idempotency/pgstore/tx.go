package pgstore

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

var (
	// ErrManagedTx is what Commit returns on the transaction from [Tx], having done nothing.
	ErrManagedTx = errors.New("pgstore: this transaction commits with its idempotency record, when the work has succeeded")

	// ErrNested refuses guarded work inside other guarded work on the same pool,
	// since it would wait for a second connection while holding one.
	ErrNested = errors.New("pgstore: already inside a transaction of this pool; write through Tx, or use idempotency.AfterCommit")
)

// Tx returns the transaction that will hold the record of the work running under ctx.
// It reports false where there is none: the request has no key, its route is not guarded,
// the store is of another kind, or the work is over.
//
// The transaction commits when the handler answers 2xx or Do's function returns nil, and
// rolls back otherwise. Do not end it: Commit only returns [ErrManagedTx], and after Rollback
// nothing can commit, so that a success is refused. Begin gives a savepoint as usual.
func Tx(ctx context.Context) (pgx.Tx, bool) {
	if c := claimFrom(ctx); c != nil {
		return &c.work, true
	}
	return nil, false
}

type claimKey struct{}

func claimFrom(ctx context.Context) *claim {
	if c, ok := ctx.Value(claimKey{}).(*claim); ok && !c.ended.Load() {
		return c
	}
	return nil
}

// A workTx is the transaction as the work sees it.
type workTx struct {
	pgx.Tx
	rolledBack bool
	savepoints []*savepoint
}

func (*workTx) Commit(context.Context) error { return ErrManagedTx }

// Rollback takes effect when the work returns, since the key stays claimed until then.
func (tx *workTx) Rollback(context.Context) error {
	if tx.Tx == closedTx {
		return pgx.ErrTxClosed
	}
	tx.rolledBack = true
	tx.cutOff()
	return nil
}

func (tx *workTx) Begin(ctx context.Context) (pgx.Tx, error) { return tx.track(tx.Tx.Begin(ctx)) }

func (tx *workTx) track(nested pgx.Tx, err error) (pgx.Tx, error) {
	if err != nil {
		return nil, err
	}
	s := &savepoint{nested, tx}
	tx.savepoints = append(tx.savepoints, s)
	return s, nil
}

// cutOff closes the transaction and its savepoints to whoever still holds them. pgx does not
// see a COMMIT that travels in a batch, and would let them write into the connection's next transaction.
func (tx *workTx) cutOff() {
	for _, s := range tx.savepoints {
		s.Tx = closedTx
	}
	tx.Tx, tx.savepoints = closedTx, nil
}

type savepoint struct {
	pgx.Tx
	work *workTx
}

func (s *savepoint) Begin(ctx context.Context) (pgx.Tx, error) { return s.work.track(s.Tx.Begin(ctx)) }

// closedTx answers every call with pgx.ErrTxClosed.
var closedTx = func() pgx.Tx {
	var batch pgx.Batch
	batch.BeginTx(pgx.TxOptions{})
	return pgx.FailedBatchResults(&batch, pgx.ErrTxClosed).Tx()
}()
