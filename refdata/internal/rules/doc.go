// Package rules decides what a write may do, as functions of values: it checks sets
// and codes, and plans imports, declarations and rollbacks. It has no SQL and no
// clock. The Service and the static source import it.
//
// A list is planned in steps. entries.go makes one entry for each period of a code, and
// plan.go finds the codes that differ from it. For each of those, pairing.go matches
// entries with stored periods, and merge.go and fields.go decide between the file and a
// steward's edit by what earlier releases said. effective.go then dates the changes.
package rules
