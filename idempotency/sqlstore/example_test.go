package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/sqlstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func ExampleTx() {
	database, drop := pgtest.Open(createCharges) // your database
	defer drop()
	db, err := sql.Open("pgx", pgtest.URL(database))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx := context.Background()
	if err := sqlstore.Migrate(ctx, db); err != nil {
		log.Fatal(err)
	}
	store, err := sqlstore.New(db, sqlstore.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	if err != nil {
		log.Fatal(err)
	}

	charge := func(ctx context.Context, id int) (charges int, err error) {
		tx, _ := sqlstore.Tx(ctx)
		if _, err := tx.ExecContext(ctx, "INSERT INTO charges VALUES ($1)", id); err != nil {
			return 0, err // rolls back
		}
		err = tx.QueryRowContext(ctx, "SELECT count(*) FROM charges").Scan(&charges)
		return charges, err // commits, with the record
	}
	for range 2 {
		fmt.Println(idempotency.Do(ctx, engine, idempotency.Operation{Scope: "billing", Key: "invoice-7"}, 7, charge))
	}
	// Output:
	// 1 false <nil>
	// 1 true <nil>
}
