// Package deploytest holds tests, behind the build tag deploy, that run the real
// binary as it is deployed and installed. They take their SQL, commands and examples
// from the README and the docs, so that those pages cannot go wrong unnoticed.
//
// The upgrade tests build the released version from git's history, store data with
// it, and want the same answers from today's program.
//
// They need psql, pg_dump, PgBouncer, redis-server, git, curl and jq, and
// ACUAN_TEST_NEWEST_BIN as .ci/run sets it.
package deploytest
