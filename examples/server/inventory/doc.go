// Package inventory is mini-inventory: suppliers, products and goods receipts
// behind POST /api/mini-inventory/{resource}/{action}. It shows Acuan's packages
// at work in one small service, and imports nothing that you cannot.
//
// What it shows of Acuan is in these files:
//
//   - resources.go and schema.sql declare the three resources. A unit of measure
//     is checked against the tenant's reference data by a validate tag.
//   - handler.go is the path of every request: authorize, check the input, lock
//     the record, BEGIN, work, COMMIT with the idempotency record, release.
//   - write.go has the actions that must not run twice, and updates by patch.Field.
//   - locks.go has record locks and the /lock routes.
//
// The rest is this service's own wire format and SQL, and can be skipped.
package inventory
