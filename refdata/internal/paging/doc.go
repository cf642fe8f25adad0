// Package paging turns a caller's limit and cursor into a place in a list, and back.
// Any package under refdata may import it.
package paging
