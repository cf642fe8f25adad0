package migrate

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// grantStatement finds the statements about privileges that begin a line of a file.
var grantStatement = regexp.MustCompile(`(?m)^(GRANT|REVOKE) [^;]*;`)

// grantsState says whether the grants that the files made are still there.
// pg_restore --no-privileges, which managed services call for, leaves them out.
type grantsState struct {
	lost bool
	// needed is true for a role that steps down to pg_database_owner.
	needed bool
	// restorable is true for the schema's owner.
	restorable bool
}

// grantsOf returns the files' statements about privileges, or "" if they have none.
func grantsOf(scripts []script) string {
	var statements []string
	for _, script := range scripts {
		statements = append(statements, grantStatement.FindAllString(script.sql, -1)...)
	}
	return strings.Join(statements, "\n")
}

func readGrantsState(ctx context.Context, pool *pgxpool.Pool, scripts []script) (grantsState, error) {
	var state grantsState
	if !strings.Contains(grantsOf(scripts), "ON SCHEMA acuan TO pg_database_owner") {
		return state, nil
	}
	err := pool.QueryRow(ctx, `SELECT NOT has_schema_privilege('pg_database_owner', n.oid, 'USAGE'),
		r.rolsuper OR r.rolbypassrls, pg_has_role(n.nspowner, 'USAGE')
		FROM pg_catalog.pg_namespace n, pg_catalog.pg_roles r WHERE n.nspname = 'acuan' AND r.rolname = current_user`,
		pgx.QueryExecModeExec).Scan(&state.lost, &state.needed, &state.restorable)
	return state, err
}

// restoreGrants repeats the files' grants if they were lost and this role may make them.
func restoreGrants(ctx context.Context, pool *pgxpool.Pool, scripts []script) error {
	state, err := readGrantsState(ctx, pool, scripts)
	if err != nil || !state.lost || !state.restorable {
		return err
	}
	// Statements sent together are one transaction.
	_, err = pool.Exec(ctx, "SELECT "+takeLock+";\n"+grantsOf(scripts))
	return err
}

func (s Set) checkGrants(ctx context.Context, pool *pgxpool.Pool, scripts []script) error {
	state, err := readGrantsState(ctx, pool, scripts)
	if err == nil && state.lost && state.needed {
		return fmt.Errorf("%w: the %s tables were restored without their privileges; %s", ErrDue, s.Name, howToMigrate)
	}
	return err
}
