// Package resolve answers questions about codes from memory: what a code means to a
// tenant, whether it may be used, lists, searches, trees and the past.
//
// Every [Resolver] runs the same code, whatever its data comes from. A refdata.Service
// embeds one that is fed from PostgreSQL. [NewStatic] makes one from declarations, for
// tests. Anything may import this package, and it compiles no database driver.
package resolve
