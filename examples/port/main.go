// Port shows application code that depends on the port alone. It reads from the
// database in DATABASE_URL, which `acuan migrate` and `acuan contributions sync`
// have prepared, or without one from the sample declarations, as a test would.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/refdata"
)

func main() {
	if err := run(context.Background(), os.Getenv("DATABASE_URL")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, databaseURL string) error {
	if databaseURL == "" {
		port, err := contribution.StaticPort(samples.Module())
		if err != nil {
			return err
		}
		return printLine(ctx, port)
	}
	pool, err := pgxpool.New(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer pool.Close()
	service, err := refdata.New(ctx, pool, refdata.Config{})
	if err != nil {
		return err
	}
	defer service.Close()
	return printLine(ctx, service)
}

// printLine prints one line of an invoice for the tenant acme, in Indonesian.
func printLine(ctx context.Context, port refdata.ReferenceDataPort) error {
	indonesian := refdata.Options{Locale: "id-ID"}
	unit, err := port.ResolveCode(ctx, "acme", "unit_of_measure", "box", indonesian)
	if err != nil {
		return err
	}
	currency, err := port.ResolveCode(ctx, "acme", "currency", "IDR", indonesian)
	if err != nil {
		return err
	}
	fmt.Printf("3 %s: 45.000 %s (revision %s)\n", unit.Label, currency.Label, currency.Revision)
	return nil
}
