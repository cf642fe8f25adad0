package pgstore

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
)

const (
	// The first lock is the claim. Its holder takes a second one, which nobody waits for, to
	// show other nodes its fingerprint.
	lockSQL = `SELECT CASE WHEN pg_try_advisory_xact_lock($1) THEN pg_try_advisory_xact_lock_shared($2, $3) ELSE false END`

	// A statement of its own, so that its snapshot has whatever the lock's last holder committed.
	// The time left is a number, since the text of a time depends on the session's DateStyle.
	readSQL = `
		SELECT fingerprint, result, (extract(epoch FROM expires_at - clock_timestamp()) * 1000000)::int8
		FROM acuan.idempotency_records WHERE id = $1`

	// pg_locks shows a lock's key as two unsigned halves; objsubid tells the two kinds of key apart.
	heldForOtherSQL = `
		SELECT EXISTS (
			SELECT FROM pg_locks
			WHERE locktype = 'advisory' AND granted AND classid::int4 = $1
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			GROUP BY pid
			HAVING bool_or(objsubid = 1 AND objid::int4 = $2) AND bool_or(objsubid = 2 AND objid::int4 <> $3))`

	deleteExpiredSQL = `DELETE FROM acuan.idempotency_records WHERE id = $1 AND expires_at <= clock_timestamp()`

	// No ON CONFLICT: should a record be there after all, the error keeps the effect from committing.
	insertSQL = `
		INSERT INTO acuan.idempotency_records (id, fingerprint, expires_at, result)
		VALUES ($1, $2, clock_timestamp() + $3::int8 * interval '1 microsecond', $4)`
)

// A claim is an open transaction that holds a key's advisory lock.
type claim struct {
	store   *Store
	attempt idempotency.Attempt
	conn    *pgxpool.Conn
	tx      pgx.Tx
	super   bool // the transaction began as a superuser
	expired bool // an expired record is in the way

	work  workTx
	ended atomic.Bool
}

// Claim implements [idempotency.Store].
func (s *Store) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	if outer := claimFrom(ctx); outer != nil && outer.store.pool == s.pool {
		return idempotency.Answer{}, ErrNested
	}
	bounded, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	conn, err := s.pool.Acquire(bounded)
	if err != nil {
		return idempotency.Answer{}, fmt.Errorf("pgstore: getting a connection: %w", err)
	}
	c := &claim{store: s, attempt: a, conn: conn}
	answer, err := c.begin(bounded)
	if answer.Claim == nil {
		_ = c.Release(context.WithoutCancel(ctx)) // on failure the connection is closed, which rolls back too
	}
	if err != nil {
		return idempotency.Answer{}, fmt.Errorf("pgstore: claiming a key: %w", err)
	}
	return answer, nil
}

// begin sends BEGIN, the lock and the read in one round trip.
func (c *claim) begin(ctx context.Context) (answer idempotency.Answer, err error) {
	high, low, mark := half(c.attempt.ID[:]), half(c.attempt.ID[4:]), half(c.attempt.Fingerprint[:])
	batch := pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, 3)}
	batch.BeginTx(pgx.TxOptions{IsoLevel: c.store.config.Isolation})
	batch.Queue(lockSQL, int64(high)<<32|int64(low)&(1<<32-1), high, mark)
	batch.Queue(readSQL, uuid(c.attempt.ID))

	results := c.conn.Conn().SendBatch(ctx, &batch)
	c.tx = results.Tx()
	var locked bool
	_, _ = results.Exec() // BEGIN; the results keep their first error
	lockErr := results.QueryRow().Scan(&locked)
	answer, readErr := c.read(results.QueryRow())
	if err := cmp.Or(results.Close(), lockErr, readErr); err != nil || answer.State != idempotency.StateInFlight {
		return answer, err
	}
	if !locked {
		return c.inFlight(ctx, high, low, mark)
	}
	c.super, c.work.Tx = c.isSuperuser(), c.tx
	return idempotency.Answer{State: idempotency.StateAcquired, Claim: c}, nil
}

// read turns the row of readSQL into an answer, which is StateInFlight if there is no live record.
func (c *claim) read(row pgx.Row) (answer idempotency.Answer, err error) {
	var record struct {
		fingerprint pgtype.UUID
		result      []byte
		microsLeft  int64
	}
	switch err := row.Scan(&record.fingerprint, &record.result, &record.microsLeft); {
	case errors.Is(err, pgx.ErrNoRows):
	case err != nil:
		return answer, err
	case record.microsLeft <= 0:
		c.expired = true
	case record.fingerprint.Bytes != c.attempt.Fingerprint:
		answer.State = idempotency.StateConflict
	default:
		answer = idempotency.Answer{State: idempotency.StateCompleted, Result: record.result, Remaining: time.Duration(record.microsLeft) * time.Microsecond}
	}
	return answer, nil
}

// inFlight tells a duplicate from a different request, for a key that another transaction holds.
func (c *claim) inFlight(ctx context.Context, high, low, mark int32) (answer idempotency.Answer, err error) {
	var heldForOther bool
	if err := c.tx.QueryRow(ctx, heldForOtherSQL, high, low, mark).Scan(&heldForOther); err != nil || !heldForOther {
		return answer, err
	}
	// That holder may only be on its way to a refusal, because this attempt's own first
	// request has committed since the read.
	if answer, err = c.read(c.tx.QueryRow(ctx, readSQL, uuid(c.attempt.ID))); answer.State == idempotency.StateInFlight {
		answer.State = idempotency.StateConflict
	}
	return answer, err
}

// isSuperuser costs no round trip: the server announces every change.
func (c *claim) isSuperuser() bool {
	return c.conn.Conn().PgConn().ParameterStatus("is_superuser") == "on"
}

func (c *claim) Bind(ctx context.Context) (context.Context, bool) {
	return context.WithValue(ctx, claimKey{}, c), true
}

func (*claim) Renew(context.Context) error { return nil }

// Complete sends the record and COMMIT in one round trip.
func (c *claim) Complete(ctx context.Context, result []byte) error {
	if err := c.commit(ctx, result); err != nil {
		_ = c.Release(ctx) // on failure the connection is closed, which rolls back too
		return fmt.Errorf("pgstore: committing: %w", err)
	}
	c.end()
	return nil
}

func (c *claim) commit(ctx context.Context, result []byte) error {
	switch status := c.conn.Conn().PgConn().TxStatus(); {
	case c.work.rolledBack:
		return errors.New("the work reported success after calling Rollback")
	case status == 'E':
		return errors.New("the work reported success after a statement had failed")
	case status == 'I':
		return errors.New("the work ended the transaction itself")
	}
	if result == nil {
		result = []byte{} // not NULL
	}
	ctx, cancel := context.WithTimeout(ctx, c.store.config.CommitTimeout)
	defer cancel()
	if c.super && !c.isSuperuser() {
		// The work has dropped to a role that row-level security binds, which needs no right to the records.
		if _, err := c.tx.Exec(ctx, "SET LOCAL ROLE NONE"); err != nil {
			return err
		}
	}
	batch := pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, 3)}
	if c.expired {
		batch.Queue(deleteExpiredSQL, uuid(c.attempt.ID))
	}
	batch.Queue(insertSQL, uuid(c.attempt.ID), uuid(c.attempt.Fingerprint), c.attempt.TTL.Microseconds(), result)
	batch.Queue("commit")
	return c.tx.SendBatch(ctx, &batch).Close()
}

func (c *claim) Release(ctx context.Context) error {
	defer c.end()
	if conn := c.conn.Conn(); conn.IsClosed() || conn.PgConn().TxStatus() == 'I' {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.store.config.Timeout)
	defer cancel()
	if err := c.tx.Rollback(ctx); err != nil {
		return fmt.Errorf("pgstore: rolling back: %w", err)
	}
	return nil
}

// end gives the connection back, and cuts off whoever still holds the transaction.
func (c *claim) end() {
	c.ended.Store(true)
	c.work.cutOff()
	c.conn.Release()
}

func uuid(d idempotency.Digest) pgtype.UUID { return pgtype.UUID{Bytes: d, Valid: true} }

// half makes 32 bits of a digest into one half of a lock's key.
func half(digest []byte) int32 {
	return int32(binary.BigEndian.Uint32(digest)) // any bit pattern will do
}
