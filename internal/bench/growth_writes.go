package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/pglock"
	"github.com/acuan/acuan/lock/redislock"
)

func init() {
	register("G5", growthOfBodies)
	register("G5", growthOfLocks)
}

func growthOfBodies(b *B) {
	store, err := pgstore.New(b.Postgres(pgstore.Migrate), pgstore.Config{})
	b.Must(err)
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller, MaxRequestBytes: 200 << 20})
	b.Must(err)
	handler := engine.Require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusOK)
	}))
	run := func(megabytes int) []step {
		const item = `{"sku":"A-1001","quantity":12,"price":1999.50,"note":"on a pallet"},`
		body := []byte("[" + strings.Repeat(item, megabytes<<20/len(item)) + "0]")
		post := func(contentType string) func() error {
			return func() error {
				r, w := httptest.NewRequest(http.MethodPost, "/orders", bytes.NewReader(body)), httptest.NewRecorder()
				r.Header.Set("Content-Type", contentType)
				r.Header.Set(idempotency.KeyHeader, idempotency.GenerateKey("order"))
				if handler.ServeHTTP(w, r); w.Code != http.StatusOK {
					return fmt.Errorf("status %d: %s", w.Code, w.Body)
				}
				return nil
			}
		}
		return []step{b.once("guard a JSON body", 10, post("application/json")), b.once("guard any other body", 10, post("text/csv"))}
	}
	b.growth("100 against 10 MiB", run(10), run(100))
}

func growthOfLocks(b *B) {
	onRedis, err := redislock.New(b.Context(), newLockBench(b).server.Client(b), redislock.Config{})
	b.Must(err)
	onPostgres, err := pglock.New(b.Postgres(pglock.Migrate), pglock.Config{})
	b.Must(err)
	defer onPostgres.Close()
	cycle := func(store lock.Store, name string, count int) step {
		locker, err := lock.New(store, lock.Config{})
		b.Must(err)
		defer locker.Close()
		var request lock.Request
		for i := range count {
			request.Keys = append(request.Keys, fmt.Sprint("key", i))
		}
		return b.warm("lock and release on "+name, 100, func() error {
			lease, err := locker.Acquire(b.Context(), request)
			if err != nil {
				return err
			}
			return lease.Release()
		})
	}
	run := func(count int) []step {
		return []step{cycle(onRedis, "Redis", count), cycle(onPostgres, "PostgreSQL", count)}
	}
	b.growth("100 keys against 1", run(1), run(100))
}
