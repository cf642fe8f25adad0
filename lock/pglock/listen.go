package pglock

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Polling is quick while locks change hands, and slows down while none does.
const (
	minPoll = 2 * time.Millisecond
	maxPoll = 50 * time.Millisecond
)

// Listen implements [lock.Store].
func (s *Store) Listen(ctx context.Context, listener string, wake func(message string)) error {
	conn, direct, err := s.connect(ctx)
	if err != nil {
		return wrap(err)
	}
	defer s.hangUp(conn)
	s.notified.Store(direct)
	if direct {
		return wrap(s.listen(ctx, conn, listener, wake))
	}
	return wrap(s.poll(ctx, conn, listener, wake))
}

// connect returns a connection that belongs to no pool, and whether it leads
// straight to a server process. A pooler greets clients with a process id of
// its own making.
func (s *Store) connect(ctx context.Context) (conn *pgx.Conn, direct bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	pooled, err := s.steps.Acquire(ctx)
	if err != nil {
		return nil, false, err
	}
	conn = pooled.Hijack()
	var pid uint32
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid); err != nil {
		s.hangUp(conn)
		return nil, false, err
	}
	return conn, pid == conn.PgConn().PID(), nil
}

func (s *Store) hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.Timeout)
	defer cancel()
	_ = conn.Close(ctx) // there is nothing to do about an error
	select {
	case <-conn.PgConn().CleanupDone():
	case <-ctx.Done():
		_ = conn.PgConn().Conn().Close() // it has stalled, and pgx would wait longer
	}
}

// listen repeats LISTEN, which changes nothing, whenever the connection has been
// silent for a while. That is how it notices a connection that has stalled.
func (s *Store) listen(ctx context.Context, conn *pgx.Conn, listener string, wake func(string)) error {
	subscribe := func() error {
		ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
		defer cancel()
		_, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{"acuan_lock_" + listener}.Sanitize())
		return err
	}
	if err := subscribe(); err != nil {
		return err
	}
	wake("")
	for {
		silence, cancel := context.WithTimeout(ctx, s.config.Timeout)
		notification, err := conn.WaitForNotification(silence)
		cancel()
		switch {
		case err == nil:
			wake(notification.Payload)
		case ctx.Err() == nil && errors.Is(silence.Err(), context.DeadlineExceeded) && !conn.IsClosed():
			if err := subscribe(); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

func (s *Store) poll(ctx context.Context, conn *pgx.Conn, listener string, wake func(string)) error {
	wake("")
	for pause := minPoll; ; pause = min(pause+pause/2, maxPoll) {
		due, err := s.due(ctx, conn, listener)
		if err != nil {
			return err
		}
		for _, token := range due {
			wake(token)
			pause = minPoll
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// due returns the listener's tokens that are first in line for all their keys.
func (s *Store) due(ctx context.Context, conn *pgx.Conn, listener string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	rows, _ := conn.Query(ctx, `
		SELECT token FROM acuan.lock_waiters WHERE token > $1 AND token < $1 || '~'
		GROUP BY token HAVING bool_and(token IS NOT DISTINCT FROM acuan.lock_due(namespace, key, now()))`, listener)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
