// Package reftype has the values of reference data: sets, codes, dates, options,
// answers and errors, and the [ReferenceDataPort] that applications read through.
//
// Anything may import it, and it compiles no database driver. Package refdata names
// the same types by alias, so code that uses the Service needs only that package.
package reftype
