package pgrecords

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// This file has the steps of a [Conn] on pgx, which both stores can have underneath.

// BeginPgx is [Conn.Begin] in one round trip. It returns the transaction even with an error.
func BeginPgx(ctx context.Context, conn *pgx.Conn, level pgx.TxIsoLevel, first []Statement) (pgx.Tx, error) {
	batch := pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, len(first)+1)}
	batch.BeginTx(pgx.TxOptions{IsoLevel: level})
	for _, s := range first {
		batch.Queue(s.SQL, s.Args...)
	}
	results := conn.SendBatch(ctx, &batch)
	tx := results.Tx()
	_, err := results.Exec() // BEGIN
	for _, s := range first {
		err = cmp.Or(err, s.ScanPgx(results.Query()))
	}
	return tx, cmp.Or(results.Close(), err)
}

// ScanPgx reads and closes what a call of Query has returned.
func (s Statement) ScanPgx(rows pgx.Rows, err error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	return s.Scan(rows)
}

// CommitPgx is [Conn.Commit] in one round trip.
func CommitPgx(ctx context.Context, conn *pgx.Conn, last []Statement) error {
	switch conn.PgConn().TxStatus() {
	case 'E':
		return errors.New("the work reported success after a statement had failed")
	case 'I':
		return errors.New("the work ended the transaction itself")
	}
	batch := pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, len(last)+1)}
	for _, s := range last {
		batch.Queue(s.SQL, s.Args...)
	}
	batch.Queue("commit")
	return conn.SendBatch(ctx, &batch).Close()
}

// RollBackPgx rolls back, unless there is nothing to roll back.
func RollBackPgx(ctx context.Context, conn *pgx.Conn) error {
	if conn.IsClosed() || conn.PgConn().TxStatus() == 'I' {
		return nil
	}
	_, err := conn.Exec(ctx, "rollback")
	return err
}
