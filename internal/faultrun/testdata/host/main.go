// Command host writes to a value set in a transaction of its own, prints a line,
// and leaves the transaction open until its input ends.
//
//	host DATABASE_URL SET
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata"
)

func main() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Args[1])
	check(err)
	service, err := refdata.New(ctx, pool, refdata.Config{})
	check(err)
	tx, err := pool.Begin(ctx)
	check(err)
	_, err = service.WithTx(tx).CreateCode(ctx, refdata.Actor{Subject: "host"}, os.Args[2],
		refdata.CodeInput{Code: "OPEN", Labels: []refdata.Label{{Locale: "en", Label: "Open"}}})
	check(err)
	fmt.Println("open")
	_, err = io.Copy(io.Discard, os.Stdin)
	check(err)
	check(tx.Rollback(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
