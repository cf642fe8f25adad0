// Package redistest starts Redis servers on free loopback ports for tests,
// examples and benchmarks.
//
// [New] and [Start] give one server: a real redis-server where one is on PATH,
// else miniredis running on the wall clock. [NewCluster], [NewSentinel] and
// [NewMovingHost] always need the real program, so their callers belong behind
// the build tag deploy.
//
// Two environment variables choose the server:
//
//	ACUAN_TEST_REAL_REDIS=1    fail rather than fall back to miniredis
//	ACUAN_TEST_REDIS_BIN=NAME  run this program, such as valkey-server
//
// On Linux a server dies with the process that started it, however that ends.
package redistest
