package redisstore

import "testing"

// ActAs makes the stores that a test goes on to create those of another program. The test must not be parallel.
func ActAs(t *testing.T, name string) {
	before := program
	t.Cleanup(func() { program = before })
	program = name
}
