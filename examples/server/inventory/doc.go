// Package inventory is mini-inventory: suppliers, products and goods receipts
// behind POST /api/mini-inventory/{resource}/{action}. It shows Acuan's packages
// at work in one small service, and imports nothing that you cannot.
//
// To see Acuan at work, read these five files in this order:
//
//   - handler.go has the Config and the routes.
//   - request.go is the path of every request: authorize, check the input, lock
//     the record, BEGIN, work, COMMIT with the idempotency record, release.
//   - resources.go declares the fields, each a patch.Field. A unit of measure is
//     checked against the tenant's reference data by a validate tag.
//   - write.go has the actions that must not run twice.
//   - locks.go has record locks and the /lock routes.
//
// The rest is this service's own wire format and SQL, and can be skipped.
package inventory
