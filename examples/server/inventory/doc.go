// Package inventory is mini-inventory: suppliers, products and goods receipts
// behind POST /api/mini-inventory/{resource}/{action}. It shows Acuan's packages
// at work in one small service, and imports nothing that you cannot.
//
// Read it in this order:
//
//   - resources.go and schema.sql declare the three resources. A unit of measure
//     is checked against the tenant's reference data by a validate tag.
//   - handler.go is the path of every request: authorize, check the input, lock
//     the record, BEGIN, work, COMMIT with the idempotency record, release.
//   - write.go, composite.go and read.go are the actions; locks.go has record
//     locks and the /lock routes.
//   - access.go, input.go, query.go and reply.go serve those.
package inventory
