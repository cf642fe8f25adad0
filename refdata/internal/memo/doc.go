// Package memo remembers the results of pure functions, within a bound. Any package
// under refdata may import it.
package memo
