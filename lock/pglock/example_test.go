package pglock_test

import (
	"context"
	"fmt"
	"time"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/pglock"
)

// A row that remembers the highest fence refuses a holder who wakes up late.
func Example_fence() {
	ctx := context.Background()
	pool, drop := pgtest.Open(pglock.Migrate) // your *pgxpool.Pool
	defer drop()
	store, err := pglock.New(pool, pglock.Config{})
	check(err)
	defer store.Close()
	locker, err := lock.New(store, lock.Config{})
	check(err)
	defer locker.Close()

	_, err = pool.Exec(ctx, `
		CREATE TABLE reports (id int PRIMARY KEY, body text, fence bigint NOT NULL DEFAULT 0);
		INSERT INTO reports (id) VALUES (7)`)
	check(err)
	save := func(lease *lock.Lease, body string) bool {
		tag, err := pool.Exec(ctx, `UPDATE reports SET body = $1, fence = $2 WHERE id = 7 AND fence <= $2`, body, lease.Fence())
		check(err)
		return tag.RowsAffected() == 1
	}

	// The first holder stalls, so its lease is not renewed.
	stalled, err := locker.Acquire(ctx, lock.Request{Keys: []string{"report:7"}, TTL: time.Second, NoRenew: true})
	check(err)
	current, err := locker.Acquire(ctx, lock.Request{Keys: []string{"report:7"}})
	check(err)

	fmt.Println("the current holder saves:", save(current, "new"))
	fmt.Println("the stalled holder saves:", save(stalled, "stale"))
	check(current.Release())
	// Output:
	// the current holder saves: true
	// the stalled holder saves: false
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
