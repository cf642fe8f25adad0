package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var (
	// ErrDue means that the database lacks migrations that this program has.
	ErrDue = errors.New("a database migration is due")
	// ErrTooNew means that the database has a migration that this program cannot run with.
	ErrTooNew = errors.New("the database schema is newer than this program")
)

const howToMigrate = "as the schema's owner, run the migrate command or call Migrate"

// Set is the migrations of one package.
type Set struct {
	// Name is a lower-case SQL identifier. The set's versions are recorded in
	// acuan.<Name>_migrations.
	Name string
	// Files holds the .sql files, at its root or in one folder.
	Files fs.FS
	// HoldsText says that the tables hold users' text and dates, so that the
	// database's encoding and date style matter.
	HoldsText bool
}

// Up applies the migrations that are due, all of them or none, and repeats their
// grants if a restore has left those out. It needs no right to change the schema
// when nothing is due.
func (s Set) Up(ctx context.Context, pool *pgxpool.Pool) error {
	scripts, applied, err := s.status(ctx, pool)
	if err != nil || applied > len(scripts) {
		return err
	}
	err = apply(ctx, pool, scripts[applied:])
	if err == nil {
		err = restoreGrants(ctx, pool, scripts)
	}
	if hasCode(err, insufficientPrivilege) {
		return fmt.Errorf("migrate %s: %w; migrate as the role that owns schema acuan, or may create it", s.Name, err)
	}
	if err != nil {
		return fmt.Errorf("migrate %s: %w", s.Name, err)
	}
	if applied == len(scripts) {
		return nil
	}
	return s.Check(ctx, pool) // a newer node may have held the lock before us
}

func apply(ctx context.Context, pool *pgxpool.Pool, scripts []script) error {
	if len(scripts) == 0 {
		return nil
	}
	// At a stricter level a node that waited for the lock would not see what its holder did.
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		for _, script := range scripts {
			if _, err := tx.Exec(ctx, script.sql); err != nil {
				return fmt.Errorf("%s: %w", script.name, err)
			}
		}
		return nil
	})
}

// Check returns nil if the database is a primary that has this set's migrations,
// and no later one that shuts this program out. It needs only USAGE on the schema
// and SELECT on the version table.
func (s Set) Check(ctx context.Context, pool *pgxpool.Pool) error {
	scripts, applied, err := s.status(ctx, pool)
	if err != nil {
		return err
	}
	if applied < len(scripts) {
		return fmt.Errorf("%w: the %s tables are at version %d and this program needs %d; %s", ErrDue, s.Name, applied, len(scripts), howToMigrate)
	}
	return s.checkGrants(ctx, pool, scripts)
}

// status returns the set's scripts and how many migrations the database has.
func (s Set) status(ctx context.Context, pool *pgxpool.Pool) ([]script, int, error) {
	scripts, err := s.scripts()
	if err != nil {
		return nil, 0, err
	}
	if err := s.checkDatabase(ctx, pool); err != nil {
		return nil, 0, err
	}
	var applied, required int
	query := "SELECT coalesce(max(abs(version)), 0), coalesce(max(version), 0) FROM " + s.table()
	// QueryExecModeExec leaves no prepared statement behind for a pooler to lose.
	err = pool.QueryRow(ctx, query, pgx.QueryExecModeExec).Scan(&applied, &required)
	switch {
	case hasCode(err, undefinedTable):
	case hasCode(err, insufficientPrivilege):
		return nil, 0, fmt.Errorf("read the %s schema version: %w; grant this role USAGE on schema acuan and SELECT on %s", s.Name, err, s.table())
	case err != nil:
		return nil, 0, fmt.Errorf("read the %s schema version: %w", s.Name, err)
	case required > len(scripts):
		return nil, 0, fmt.Errorf("%w: the %s tables need a program that knows version %d and this one knows %d; "+
			"upgrade the program, or restore a backup from before the migration", ErrTooNew, s.Name, required, len(scripts))
	}
	return scripts, applied, nil
}

func (s Set) table() string { return "acuan." + s.Name + "_migrations" }

const (
	undefinedTable        = "42P01"
	insufficientPrivilege = "42501"
)

func hasCode(err error, code string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == code
}
