// Package migrate applies and checks the migrations of a package that owns tables.
//
//	var schema = migrate.Set{Name: "lock", Files: files}
//
//	func Migrate(ctx context.Context, pool *pgxpool.Pool) error     { return schema.Up(ctx, pool) }
//	func CheckSchema(ctx context.Context, pool *pgxpool.Pool) error { return schema.Check(ctx, pool) }
//	func Migrations() fs.FS                                         { return schema.Scripts() }
//
// A file is named 00001_name.sql, numbered from 1 without gaps, and holds only
// its own SQL, with names qualified by "acuan.". It has no annotations, no
// BEGIN or COMMIT, no CREATE SCHEMA and no record of its version.
//
// [Set.Scripts] wraps each file in one DO statement that takes a lock, creates
// the schema and the set's version table if need be, and runs and records the
// file unless that has been done. Being one statement, a script is atomic and
// safe to repeat under any tool, psql included. [Set.Up] runs the same scripts.
// The lock ends with the transaction, so a pool of one connection and PgBouncer
// in transaction mode both do.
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
	// ErrTooNew means that the database has migrations that this program lacks.
	ErrTooNew = errors.New("the database schema is newer than this program")
)

// Set is the migrations of one package.
type Set struct {
	// Name is a lower-case SQL identifier. The set's versions are recorded in
	// acuan.<Name>_migrations.
	Name string
	// Files holds the .sql files, at its root or in one folder.
	Files fs.FS
}

// Up applies the migrations that are due, all of them or none. It needs no
// right to change the schema when none is due.
func (s Set) Up(ctx context.Context, pool *pgxpool.Pool) error {
	scripts, applied, err := s.status(ctx, pool)
	if err != nil || applied == len(scripts) {
		return err
	}
	// At a stricter level a node that waited for the lock would not see what its holder did.
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		for _, script := range scripts[applied:] {
			if _, err := tx.Exec(ctx, script.sql); err != nil {
				return fmt.Errorf("%s: %w", script.name, err)
			}
		}
		return nil
	})
	if hasCode(err, insufficientPrivilege) {
		return fmt.Errorf("migrate %s: %w; migrate as the role that owns schema acuan, or may create it", s.Name, err)
	}
	if err != nil {
		return fmt.Errorf("migrate %s: %w", s.Name, err)
	}
	return s.Check(ctx, pool) // a newer node may have held the lock before us
}

// Check returns nil if the database has exactly this set's migrations. It needs
// only USAGE on the schema and SELECT on the version table.
func (s Set) Check(ctx context.Context, pool *pgxpool.Pool) error {
	scripts, applied, err := s.status(ctx, pool)
	if err == nil && applied < len(scripts) {
		return fmt.Errorf("%w: the %s tables are at version %d and this program needs %d; "+
			"as the schema's owner, run the migrate command or call Migrate", ErrDue, s.Name, applied, len(scripts))
	}
	return err
}

// status returns the set's scripts and how many of them the database has.
func (s Set) status(ctx context.Context, pool *pgxpool.Pool) ([]script, int, error) {
	scripts, err := s.scripts()
	if err != nil {
		return nil, 0, err
	}
	var applied int
	// QueryExecModeExec leaves no prepared statement behind for a pooler to lose.
	err = pool.QueryRow(ctx, "SELECT coalesce(max(version), 0) FROM "+s.table(), pgx.QueryExecModeExec).Scan(&applied)
	switch {
	case hasCode(err, undefinedTable):
	case hasCode(err, insufficientPrivilege):
		return nil, 0, fmt.Errorf("read the %s schema version: %w; grant this role USAGE on schema acuan and SELECT on %s", s.Name, err, s.table())
	case err != nil:
		return nil, 0, fmt.Errorf("read the %s schema version: %w", s.Name, err)
	case applied > len(scripts):
		return nil, 0, fmt.Errorf("%w: the %s tables are at version %d and this program knows %d; "+
			"upgrade the program, or restore a backup from before the migration", ErrTooNew, s.Name, applied, len(scripts))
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
