package main

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
)

func init() { register("S11", idempotencyOnPostgres) }

func idempotencyOnPostgres(b *B) {
	pool := b.Postgres(pgstore.Migrate)
	_, err := pool.Exec(b.Context(), "CREATE TABLE orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body text NOT NULL)")
	b.Must(err)
	store, err := pgstore.New(pool, pgstore.Config{})
	b.Must(err)
	b.Cleanup(store.Close)
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	b.Must(err)

	// Both sides are the same handler. The bare one begins and commits its own transaction.
	service := func(inTx func(context.Context, func(pgx.Tx) error) error, wrap func(http.Handler) http.Handler) *orderService {
		handler := wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := inTx(r.Context(), func(tx pgx.Tx) error {
				_, err := tx.Exec(r.Context(), "INSERT INTO orders (body) VALUES ($1)", string(orderRequest))
				return err
			}); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusCreated)
			_, _ = w.Write(orderResponse)
		}))
		return &orderService{caller: func() sendOrder { return callHandler(b, handler) }}
	}
	recorded := service(func(ctx context.Context, insert func(pgx.Tx) error) error {
		tx, _ := pgstore.Tx(ctx)
		return insert(tx)
	}, engine.Require)
	bare := service(func(ctx context.Context, insert func(pgx.Tx) error) error {
		return pgx.BeginFunc(ctx, pool, insert)
	}, func(h http.Handler) http.Handler { return h })

	var keys atomic.Int64
	for _, callers := range []int{1, 16} {
		side := func(s *orderService) func() float64 {
			return func() float64 { return s.rate(b, callers, time.Second, func() int64 { return keys.Add(1) }) }
		}
		m := b.Medians(5, side(recorded), side(bare))
		b.AtLeast(fmt.Sprintf("one-row transactions/s with a record, %d at once, against none", callers), m[0], m[1], 0.65)
	}

	var rows int64
	b.Must(pool.QueryRow(b.Context(), "SELECT count(*) FROM orders").Scan(&rows))
	if rows != keys.Load() {
		b.Fatalf("%d rows for %d requests", rows, keys.Load())
	}
}
