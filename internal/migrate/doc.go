// Package migrate applies and checks the migrations of a package that owns tables.
// Only such packages import it.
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
// A GRANT or REVOKE that begins a line is repeated after a restore that has left
// privileges out, so what it names must still exist in later versions.
//
// Every file but the first begins with one of two lines:
//
//	-- Older programs: can run
//	-- Older programs: cannot run
//
// "can run" promises that every program that ran before the file still gives
// right answers after it, and that the new program reads what those programs
// write. They then start on the newer schema, so a deploy can be taken back.
//
// The version table has a row for each file applied. A file that older programs
// can run is recorded under its negated number. So max(abs(version)) is the
// schema's version, and max(version) is the last file that a program must know.
// The first release looks at max(version) alone, and so obeys the line too.
//
// [Set.Scripts] wraps each file in one DO statement that takes a lock, creates
// the schema and the set's version table if need be, and runs and records the
// file unless that has been done. Being one statement, a script is atomic and
// safe to repeat under any tool, psql included. [Set.Up] runs the same scripts.
// The lock ends with the transaction, so a pool of one connection and PgBouncer
// in transaction mode both do.
package migrate
