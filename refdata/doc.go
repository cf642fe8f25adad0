// Package refdata keeps the code lists of a multi-tenant service: dated,
// localized, overridable by each tenant, and imported safely.
//
// A [ValueSet] is a list, such as currencies. Its baseline of [Code] values is
// shared by all tenants. A code has one or more periods, labels in any number of
// locales, metadata and perhaps a parent; it is deprecated, never deleted. Where
// the set's [Policy] allows, a tenant lays [TenantCode] values over the baseline
// and limits it to a [Selection]. Row-level security keeps tenants apart.
//
// # Reading
//
// Applications depend on [ReferenceDataPort], which answers from memory:
//
//	code, err := port.ResolveCode(ctx, tenant, "currency", "IDR", refdata.Options{Locale: "id"})
//
// A write shows at once on the node that made it, and within a second on the
// others. [Resolver] adds validation, search, trees and comparison. Every answer
// carries a revision, with which [Options] gives the same answer years later.
// [NewStatic] is the port without a database, for tests.
//
// # Writing
//
// [New] returns the [Service], through which every change goes. Each is one
// transaction with its audit record, [Event] and history; [Service.WithTx] makes
// that the caller's transaction. A refusal is an [Error], told apart with
// [errors.Is] and an [ErrorCode].
//
// A whole list comes in three steps: [Service.DryRunImport] checks it and shows
// what would change, [Service.CommitImport] applies it, and
// [Service.RollbackImport] takes it back. An import keeps what stewards have edited
// since the last, and may take effect from a date, as [Service.ScheduleChange] does for
// one code. A list that belongs to a program is a [Declaration].
//
// # Subpackages
//
// This package has one use case a file, and no SQL. Its values are those of reftype,
// and its Resolver that of resolve; neither compiles a database driver.
// migrations holds the schema, listfile reads and writes files, refvalidator is
// a tag for go-playground/validator, httpapi and admin are the HTTP API and
// the stewards' pages, and remote is the Resolver for a service without the database.
package refdata
