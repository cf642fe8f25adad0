package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrStandby means that a connection leads to a replica. That cannot see which
// transactions are open on its primary, so even its reads would skip events.
var ErrStandby = errors.New("the database is a standby: connect to the primary")

// checkDatabase refuses a server or a pool on which the set's tables would give wrong answers.
func (s Set) checkDatabase(ctx context.Context, pool *pgxpool.Pool) error {
	var (
		standby                               bool
		stored, sent, dateStyle, databaseName string
	)
	err := pool.QueryRow(ctx, `SELECT pg_is_in_recovery(), current_setting('server_encoding'),
		current_setting('client_encoding'), current_setting('DateStyle'), current_database()`, pgx.QueryExecModeExec).
		Scan(&standby, &stored, &sent, &dateStyle, &databaseName)
	switch {
	case err != nil:
		return fmt.Errorf("read the %s schema version: %w", s.Name, err)
	case standby:
		return ErrStandby
	case !s.HoldsText:
		return nil
	case !keepsUTF8(stored):
		return fmt.Errorf("database %s has the encoding %s, which cannot hold labels in every language: "+
			"use one that was created with ENCODING 'UTF8'", databaseName, stored)
	case !keepsUTF8(sent):
		return fmt.Errorf("the connection has the encoding %s, which garbles text: add client_encoding=UTF8 to its URL", sent)
	case !strings.HasPrefix(dateStyle, "ISO") && !canReadTime(ctx, pool):
		return fmt.Errorf("the connection has the DateStyle %q, which pgx cannot read in this query mode: add datestyle=ISO to its URL", dateStyle)
	}
	return nil
}

// keepsUTF8 is true of SQL_ASCII too, under which PostgreSQL converts nothing.
func keepsUTF8(encoding string) bool { return encoding == "UTF8" || encoding == "SQL_ASCII" }

// canReadTime tries the pool's own query mode, in which a time may arrive as text.
func canReadTime(ctx context.Context, pool *pgxpool.Pool) bool {
	rows, _ := pool.Query(ctx, "SELECT now()")
	_, err := pgx.CollectOneRow(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	return err == nil
}
