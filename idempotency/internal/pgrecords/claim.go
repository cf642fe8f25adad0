package pgrecords

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/adapter"
	"github.com/acuan/acuan/internal/pgbound"
)

// The transaction's start, in microseconds, comes back with the claim.
const startedSQL = `(date_part('epoch', now()) * 1000000)::int8`

var claimSQL = `
	SELECT state, stored, coalesce(micros_left, 0), ` + startedSQL + `, ` + pgbound.MarkCall("$6") + `
	FROM acuan.idempotency_claim($1, $2, $3, $4, $5)`

// The id is NULL, and so refused, in any transaction but the claim's: the work may have sent
// ROLLBACK as SQL. There is no ON CONFLICT: should a record be there after all, the error keeps
// the effect from committing.
const insertSQL = `
	INSERT INTO acuan.idempotency_records (id, fingerprint, expires_at, result, owner)
	VALUES (CASE WHEN ` + startedSQL + ` = $6 THEN $1::uuid END, $2, clock_timestamp() + $3::int8 * interval '1 microsecond', $4, $5)`

// states translates the numbers that acuan.idempotency_claim gives.
var states = [...]idempotency.State{idempotency.StateInFlight, idempotency.StateAcquired, idempotency.StateCompleted, idempotency.StateConflict}

// A claim is an open transaction that holds a key's advisory lock.
type claim struct {
	store   *Store
	attempt idempotency.Attempt
	conn    Conn
	started int64
	outer   *claim // of the work that this work runs inside
	owner   atomic.Pointer[idempotency.Digest]
	ended   atomic.Bool
}

type claimKey struct{}

// innermost returns the innermost open claim in ctx that matches.
func innermost(ctx context.Context, matches func(*claim) bool) *claim {
	c, _ := adapter.Value(ctx, claimKey{}).(*claim)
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
	conn, err := s.acquire(bounded)
	if err != nil {
		return idempotency.Answer{}, fmt.Errorf("%s: getting a connection: %w", s.config.Name, err)
	}
	c := &claim{store: s, attempt: a, conn: conn, outer: innermost(ctx, anyClaim)}
	answer, err := c.begin(bounded)
	if answer.Claim == nil {
		_ = c.Release(context.WithoutCancel(ctx)) // on failure the connection is closed, which rolls back too
	}
	if err != nil {
		return idempotency.Answer{}, fmt.Errorf("%s: claiming a key: %w", s.config.Name, explain(err))
	}
	return answer, nil
}

func (s *Store) acquire(ctx context.Context) (Conn, error) {
	if err := s.places.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		s.places.Release(1)
	}
	return conn, err
}

func (c *claim) begin(ctx context.Context) (idempotency.Answer, error) {
	id, fingerprint := c.attempt.ID, c.attempt.Fingerprint
	args := []any{uuid(id), uuid(fingerprint), int32At(id[:]), int32At(id[4:]), int32At(fingerprint[:]), c.conn.MarkID()}
	var row struct {
		state      int32
		result     []byte
		microsLeft int64
		marked     pgtype.Bool
	}
	err := c.conn.Begin(ctx, Statement{claimSQL, args}, &row.state, &row.result, &row.microsLeft, &c.started, &row.marked)
	if err != nil {
		return idempotency.Answer{}, err
	}
	answer := idempotency.Answer{State: states[row.state]}
	switch answer.State {
	case idempotency.StateAcquired:
		answer.Claim = c
	case idempotency.StateCompleted:
		answer.Result = row.result
		answer.Remaining = time.Duration(row.microsLeft) * time.Microsecond
	}
	return answer, nil
}

// explain adds the likely cause to the error for a missing schema or function.
func explain(err error) error {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) && (coded.SQLState() == "3F000" || coded.SQLState() == "42883") {
		return fmt.Errorf("%w; call Migrate to create or update acuan.idempotency_records", err)
	}
	return err
}

func (c *claim) Bind(ctx context.Context) (context.Context, bool) {
	return context.WithValue(ctx, claimKey{}, c), true
}

func (*claim) Renew(context.Context) error { return nil }

func (c *claim) Complete(ctx context.Context, result []byte) error {
	if result == nil {
		result = []byte{} // not NULL
	}
	var owner idempotency.Digest // all zeros for nobody
	if named := c.owner.Load(); named != nil {
		owner = *named
	}
	args := []any{uuid(c.attempt.ID), uuid(c.attempt.Fingerprint), c.attempt.TTL.Microseconds(), result, uuid(owner), c.started}
	bounded, cancel := context.WithTimeout(ctx, c.store.config.CommitTimeout)
	defer cancel()
	if err := c.conn.Commit(bounded, Statement{insertSQL, args}); err != nil {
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
	defer c.store.places.Release(1)
	return c.conn.Release(ctx)
}

func uuid(d idempotency.Digest) pgtype.UUID { return pgtype.UUID{Bytes: d, Valid: true} }

// int32At makes 32 bits of a digest into one half of a lock's key.
func int32At(digest []byte) int32 {
	return int32(binary.BigEndian.Uint32(digest)) // any bit pattern will do
}
