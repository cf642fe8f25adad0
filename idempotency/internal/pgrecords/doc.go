// Package pgrecords is the part of a PostgreSQL store that does not depend on the driver:
// the table, its SQL, claims, clean-up and generations. Only pgstore and sqlstore import it.
// Each gives it a [Pool], and shows the work its own kind of transaction.
package pgrecords

import (
	"embed"

	"github.com/acuan/acuan/internal/migrate"
)

//go:embed migrations/*.sql
var files embed.FS

// Schema is the migrations of the records' table.
var Schema = migrate.Set{Name: "idempotency", Files: files}
