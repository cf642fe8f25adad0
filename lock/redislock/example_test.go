package redislock_test

import (
	"context"
	"fmt"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/redislock"
)

func Example() {
	ctx := context.Background()
	server, err := redistest.Start() // your Redis
	check(err)
	defer server.Close()
	client, err := rueidis.NewClient(server.Options())
	check(err)
	defer client.Close()

	store, err := redislock.New(ctx, client, redislock.Config{})
	check(err)
	locker, err := lock.New(store, lock.Config{Owner: "worker-1"})
	check(err)
	defer locker.Close()

	check(locker.Do(ctx, lock.Request{Namespace: "stock", Keys: []string{"SKU-1"}}, func(_ context.Context, lease *lock.Lease) error {
		fmt.Println(lease.Owner(), "adjusts SKU-1")
		return nil
	}))
	// Output: worker-1 adjusts SKU-1
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
