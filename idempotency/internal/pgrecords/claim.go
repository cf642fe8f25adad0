package pgrecords

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/adapter"
	"github.com/acuan/acuan/internal/pgbound"
)

// startedSQL tells a connection's transactions apart.
const startedSQL = `(date_part('epoch', now()) * 1000000)::int8`

// The first lock is the claim. Its holder takes a second one, which nobody waits for, to show
// other nodes its fingerprint, and then its mark. Others get NULL.
var lockSQL = `
	SELECT CASE WHEN pg_try_advisory_xact_lock($1) AND pg_try_advisory_xact_lock_shared($2, $3)
		AND ` + pgbound.MarkCall("$4") + ` THEN ` + startedSQL + ` END`

const (
	// A statement of its own, so that its snapshot has whatever the lock's last holder committed.
	// The time left is a number, since the text of a time depends on the session's DateStyle.
	// It names the newest column, so that a missing migration stops the work before it starts.
	readSQL = `
		SELECT id, fingerprint, result, date_part('epoch', expires_at - clock_timestamp())
		FROM acuan.idempotency_records WHERE id IN ($1, $2) AND (true OR owner IS NULL)`

	// pg_locks shows a lock's key as two unsigned halves; objsubid tells the two kinds of key apart.
	heldForOtherSQL = `
		SELECT EXISTS (
			SELECT FROM pg_locks
			WHERE locktype = 'advisory' AND granted AND classid::int4 = $1
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			GROUP BY pid
			HAVING bool_or(objsubid = 1 AND objid::int4 = $2) AND bool_or(objsubid = 2 AND objid::int4 <> $3))`

	deleteExpiredSQL = `DELETE FROM acuan.idempotency_records WHERE id = $1 AND expires_at <= clock_timestamp()`
)

// The id is NULL, and so refused, in any transaction but the claim's: the work may have sent
// ROLLBACK as SQL. There is no ON CONFLICT: should a record be there after all, the error keeps
// the effect from committing.
const insertSQL = `
	INSERT INTO acuan.idempotency_records (id, fingerprint, expires_at, result, owner)
	VALUES (CASE WHEN ` + startedSQL + ` = $6 THEN $1::uuid END, $2, ` + expirySQL + `, $4, $5)`

const expirySQL = `clock_timestamp() + $3::int8 * interval '1 microsecond'`

// A claim is an open transaction that holds a key's advisory lock.
type claim struct {
	store      *Store
	attempt    idempotency.Attempt
	conn       Conn
	share      int64       // of the pool's places
	started    pgtype.Int8 // NULL unless it has the lock
	expired    bool        // an expired record is in the way
	hasStandIn bool
	outer      *claim // of the work that this work runs inside
	owner      atomic.Pointer[idempotency.Digest]
	ended      atomic.Bool
}

// innermost returns the innermost open claim in ctx that matches.
func innermost(ctx context.Context, matches func(*claim) bool) *claim {
	c, _ := adapter.Value(ctx, adapter.ClaimKey{}).(*claim)
	for c != nil && (c.ended.Load() || !matches(c)) {
		c = c.outer
	}
	return c
}

func anyClaim(*claim) bool { return true }

// ConnFrom returns the connection of the innermost work in ctx whose driver has the type C.
func ConnFrom[C Conn](ctx context.Context) (conn C, ok bool) {
	innermost(ctx, func(c *claim) bool {
		conn, ok = c.conn.(C)
		return ok
	})
	return conn, ok
}

// Claim implements [idempotency.Store].
func (s *Store) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	if innermost(ctx, func(c *claim) bool { return c.store.config.Identity == s.config.Identity }) != nil {
		return idempotency.Answer{}, s.config.ErrNested
	}
	bounded, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	c := &claim{store: s, attempt: a, outer: innermost(ctx, anyClaim)}
	if err := c.acquire(bounded); err != nil {
		return idempotency.Answer{}, fmt.Errorf("%s: getting a connection: %w", s.config.Name, err)
	}
	answer, err := c.begin(bounded)
	if answer.Claim == nil {
		_ = c.Release(context.WithoutCancel(ctx)) // on failure the connection is closed, which rolls back too
	}
	if err != nil {
		return idempotency.Answer{}, fmt.Errorf("%s: claiming a key: %w", s.config.Name, explain(err))
	}
	answer.Source = s
	return answer, nil
}

func (c *claim) acquire(ctx context.Context) (err error) {
	c.share, err = c.store.takePlace(ctx)
	if err != nil {
		return err
	}
	c.conn, err = c.store.pool.Acquire(ctx)
	if err != nil {
		c.store.places.Release(c.share)
	}
	return err
}

// A row is one of readSQL. Its fields stay zero if there is none.
type row struct {
	id, fingerprint uuid.UUID // pgtype.UUID does not scan what lib/pq gives
	result          []byte
	secondsLeft     float64
}

func (r row) isLive() bool { return r.secondsLeft > 0 }

// stored is what the table has for a key.
type stored struct{ record, standIn row }

func (c *claim) readInto(s *stored) Statement {
	var next row
	return Statement{
		SQL:  readSQL,
		Args: []any{asUUID(c.attempt.ID), asUUID(standInID(c.attempt.ID))},
		Into: []any{&next.id, &next.fingerprint, &next.result, &next.secondsLeft},
		AfterRow: func() {
			if idempotency.Digest(next.id) == c.attempt.ID {
				s.record = next
			} else {
				s.standIn = next
			}
		},
	}
}

func (c *claim) begin(ctx context.Context) (idempotency.Answer, error) {
	high, low, request := int32At(c.attempt.ID[:]), int32At(c.attempt.ID[4:]), int32At(c.attempt.Fingerprint[:])
	key := int64(high)<<32 | int64(uint32(low))
	lock := Statement{SQL: lockSQL, Args: []any{key, high, request, c.conn.MarkID()}, Into: []any{&c.started}}
	var found stored
	if err := c.conn.Begin(ctx, lock, c.readInto(&found)); err != nil {
		return idempotency.Answer{}, err
	}
	switch {
	case found.record.isLive():
		return c.answerFrom(found.record), nil
	case found.standIn.isLive():
		return c.answerFromStandIn(ctx, found)
	case c.started.Valid:
		c.expired = found.record.id != uuid.Nil
		return idempotency.Answer{State: idempotency.StateAcquired, Claim: c}, nil
	}

	// Another transaction holds the key. It is a duplicate's, or a different request's.
	var heldForOther bool
	err := c.conn.Run(ctx, Statement{SQL: heldForOtherSQL, Args: []any{high, low, request}, Into: []any{&heldForOther}})
	if err != nil || !heldForOther {
		return idempotency.Answer{State: idempotency.StateInFlight}, err
	}
	// That holder may only be on its way to a refusal, because this attempt's own first
	// request has committed since the read.
	err = c.conn.Run(ctx, c.readInto(&found))
	return c.answerFrom(found.record), err
}

func (c *claim) answerFromStandIn(ctx context.Context, found stored) (idempotency.Answer, error) {
	if idempotency.Digest(found.standIn.fingerprint) != c.attempt.Fingerprint {
		return idempotency.Answer{State: idempotency.StateConflict}, nil
	}
	if !c.started.Valid {
		return idempotency.Answer{State: idempotency.StateInFlight}, nil // the record may yet commit
	}
	// The lock was free, so the work is over. Above READ COMMITTED the snapshot is older
	// than the lock and may lack the work's record, so a new transaction looks again.
	if err := c.conn.Run(ctx, Statement{SQL: "ROLLBACK AND CHAIN"}); err != nil {
		return idempotency.Answer{}, err
	}
	if err := c.conn.Run(ctx, c.readInto(&found)); err != nil {
		return idempotency.Answer{}, err
	}
	if found.record.isLive() {
		return c.answerFrom(found.record), nil
	}
	// It has no Remaining: its result may yet change, so no cache is to copy it.
	return idempotency.Answer{State: idempotency.StateCompleted, Result: found.standIn.result}, nil
}

func (c *claim) answerFrom(r row) idempotency.Answer {
	if !r.isLive() || idempotency.Digest(r.fingerprint) != c.attempt.Fingerprint {
		return idempotency.Answer{State: idempotency.StateConflict}
	}
	remaining := time.Duration(r.secondsLeft * float64(time.Second))
	return idempotency.Answer{State: idempotency.StateCompleted, Result: r.result, Remaining: remaining}
}

// explain adds the likely cause to the error for a missing table or column.
func explain(err error) error {
	const undefinedTable, undefinedColumn = "42P01", "42703"
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) && (coded.SQLState() == undefinedTable || coded.SQLState() == undefinedColumn) {
		return fmt.Errorf("%w; is a call of Migrate due?", err)
	}
	return err
}

func (c *claim) Bind(ctx context.Context) (context.Context, bool) {
	return context.WithValue(ctx, adapter.ClaimKey{}, c), true
}

func (*claim) Renew(context.Context) error { return nil }

// recordArgs returns the first five arguments of insertSQL and spendSQL.
func (c *claim) recordArgs(id idempotency.Digest, result []byte) []any {
	if result == nil {
		result = []byte{} // not NULL
	}
	var owner idempotency.Digest // all zeros for nobody
	if named := c.owner.Load(); named != nil {
		owner = *named
	}
	return append(make([]any, 0, 6), asUUID(id), asUUID(c.attempt.Fingerprint), c.attempt.TTL.Microseconds(), result, asUUID(owner))
}

func (c *claim) Complete(ctx context.Context, result []byte) error {
	args := append(c.recordArgs(c.attempt.ID, result), c.started.Int64)
	last := []Statement{{SQL: insertSQL, Args: args}}
	if c.expired {
		last = slices.Insert(last, 0, Statement{SQL: deleteExpiredSQL, Args: []any{asUUID(c.attempt.ID)}})
	}
	bounded, cancel := context.WithTimeout(ctx, c.store.config.CommitTimeout)
	defer cancel()
	if err := c.conn.Commit(bounded, last...); err != nil {
		_ = c.Release(ctx) // on failure the connection is closed, which rolls back too
		return fmt.Errorf("%s: committing: %w", c.store.config.Name, err)
	}
	_ = c.end(bounded) // nothing is left to roll back
	return nil
}

func (c *claim) Release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.store.config.Timeout)
	defer cancel()
	if err := c.end(ctx); err != nil {
		return fmt.Errorf("%s: rolling back: %w", c.store.config.Name, err)
	}
	return nil
}

func (c *claim) end(ctx context.Context) error {
	c.ended.Store(true)
	defer c.store.places.Release(c.share)
	return c.conn.Release(ctx)
}

func asUUID(d idempotency.Digest) pgtype.UUID { return pgtype.UUID{Bytes: d, Valid: true} }

// int32At makes 32 bits of a digest into one half of a lock's key.
func int32At(digest []byte) int32 {
	return int32(binary.BigEndian.Uint32(digest)) // any bit pattern will do
}
