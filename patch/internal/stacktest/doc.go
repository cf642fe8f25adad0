// Package stacktest tests package patch under a validator and against real drivers.
// It stands apart because go mod tidy fetches what an imported package's own tests need.
package stacktest
