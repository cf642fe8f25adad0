// Package layer is a value set in memory. Only packages under refdata import it.
//
// A [Row] is one period of a code. A [Table] holds most rows of a set, with their
// indexes. A [Baseline] is one version of the set: a table and the few codes that
// differ from it. An [Overlay] is one revision of a tenant's changes. None of them
// changes once it is made, so all readers share them.
//
// A [View] lays an overlay on a baseline at one instant. Its methods are the rules of
// resolution, and its [Revision] names the answer for good.
package layer
