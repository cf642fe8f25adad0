// Package rules decides what a write may do, as functions of values: it checks sets
// and codes, and plans imports, declarations and rollbacks. It has no SQL and no
// clock. The Service and the static source import it.
package rules
