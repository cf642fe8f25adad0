package refdatatest_test

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/refdatatest"
)

// These tests have no TestMain, as a user's need none.

func TestEachServiceHasADatabaseOfItsOwn(t *testing.T) {
	t.Parallel()
	filled, empty := refdatatest.New(t), refdatatest.New(t)
	if _, err := contribution.Sync(t.Context(), filled, samples.Module()); err != nil {
		t.Fatal(err)
	}
	if _, err := filled.ResolveCode(t.Context(), "acme", "currency", "IDR", refdata.Options{}); err != nil {
		t.Errorf("the Service that was filled: %v", err)
	}
	if _, err := empty.GetValueSet(t.Context(), "currency"); !errors.Is(err, refdata.ErrNotFound) {
		t.Errorf("the other Service: got %v, want ErrNotFound", err)
	}
}

func createInvoices(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, "CREATE TABLE invoices (currency uuid REFERENCES acuan.codes)")
	return err
}

func TestOwnTablesStandBesideTheService(t *testing.T) {
	t.Parallel()
	pool := refdatatest.Database(t, createInvoices)
	if _, err := contribution.Sync(t.Context(), refdatatest.NewOn(t, pool, refdata.Config{}), samples.Module()); err != nil {
		t.Fatal(err)
	}
	added, err := pool.Exec(t.Context(), "INSERT INTO invoices SELECT id FROM acuan.codes WHERE code = 'IDR'")
	if err != nil || added.RowsAffected() != 1 {
		t.Errorf("adding an invoice: %s, %v", added, err)
	}
}
