package cli

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
)

// suitPooler connects once. If a pooler answers, and the URL names no query mode,
// it turns prepared statements off: PgBouncer loses them before version 1.21, and
// later too unless it is set to keep them. A pooler shows by the process id that
// it makes up for each client.
func suitPooler(ctx context.Context, config *pgx.ConnConfig, url string) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var pid uint32
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&pid); err != nil {
		return err
	}
	if pid != conn.PgConn().PID() && !strings.Contains(url, "default_query_exec_mode") {
		config.DefaultQueryExecMode = pgx.QueryExecModeExec
	}
	return nil
}
