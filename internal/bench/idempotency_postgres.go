package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/sqlstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func init() { register("S11", idempotencyOnPostgres) }

const (
	insertOrder = "INSERT INTO orders (body) VALUES ($1)"
	// orderPool lets 16 claims be open at once in either store.
	orderPool = 18
)

// An orderDriver inserts an order in the store's transaction, or in a bare one.
type orderDriver struct {
	name           string
	store          idempotency.Store
	recorded, bare func(context.Context) error
}

func ordersByPgx(b *B, database *pgxpool.Pool) orderDriver {
	pool := pgtest.Connect(b, fmt.Sprintf("%s&pool_max_conns=%d", pgtest.URL(database), orderPool))
	store, err := pgstore.New(pool, pgstore.Config{})
	b.Must(err)
	b.Cleanup(store.Close)
	insert := func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, insertOrder, string(orderRequest))
		return err
	}
	return orderDriver{
		name: "pgstore", store: store,
		recorded: func(ctx context.Context) error {
			tx, _ := pgstore.Tx(ctx)
			return insert(ctx, tx)
		},
		bare: func(ctx context.Context) error {
			return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return insert(ctx, tx) })
		},
	}
}

func ordersBySQL(b *B, database *pgxpool.Pool, name, driver string) orderDriver {
	db, err := sql.Open(driver, pgtest.URL(database))
	b.Must(err)
	b.Cleanup(func() { b.Must(db.Close()) })
	db.SetMaxOpenConns(orderPool)
	db.SetMaxIdleConns(orderPool)
	store, err := sqlstore.New(db, sqlstore.Config{})
	b.Must(err)
	b.Cleanup(store.Close)
	return orderDriver{
		name: name, store: store,
		recorded: func(ctx context.Context) error {
			tx, _ := sqlstore.Tx(ctx)
			_, err := tx.ExecContext(ctx, insertOrder, string(orderRequest))
			return err
		},
		bare: func(ctx context.Context) error {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			defer tx.Rollback() //nolint:errcheck // fails after a commit
			if _, err := tx.ExecContext(ctx, insertOrder, string(orderRequest)); err != nil {
				return err
			}
			return tx.Commit()
		},
	}
}

func orderHandler(insert func(context.Context) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := insert(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(orderResponse)
	})
}

func idempotencyOnPostgres(b *B) {
	database := b.Postgres(pgstore.Migrate)
	_, err := database.Exec(b.Context(), "CREATE TABLE orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body text NOT NULL)")
	b.Must(err)

	var keys atomic.Int64
	for _, driver := range []orderDriver{
		ordersByPgx(b, database), ordersBySQL(b, database, "sqlstore on pgx", "pgx"), ordersBySQL(b, database, "sqlstore on lib/pq", "postgres"),
	} {
		engine, err := idempotency.New(driver.store, idempotency.Config{Scope: idempotency.SingleCaller})
		b.Must(err)
		for _, callers := range []int{1, 16} {
			side := func(handler http.Handler) func() float64 {
				service := &orderService{caller: func() sendOrder { return callHandler(b, handler) }}
				return func() float64 {
					return service.rate(b, callers, 500*time.Millisecond, func() int64 { return keys.Add(1) })
				}
			}
			rates := b.Medians(5, side(engine.Require(orderHandler(driver.recorded))), side(orderHandler(driver.bare)))
			b.AtLeast(fmt.Sprintf("one-row transactions/s with a record, %s, %d at once, against none", driver.name, callers), rates[0], rates[1], 0.65)
		}
	}

	var rows int64
	b.Must(database.QueryRow(b.Context(), "SELECT count(*) FROM orders").Scan(&rows))
	if rows != keys.Load() {
		b.Fatalf("%d rows for %d requests", rows, keys.Load())
	}
}
