package lock_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/acuan/acuan/lock"
)

func ExampleLocker_Do() {
	locker, _ := lock.New(lock.NewMemoryStore(), lock.Config{})
	defer locker.Close()

	transfer := lock.Request{Namespace: "accounts", Keys: []string{"1001", "2002"}, MaxWait: 5 * time.Second}
	err := locker.Do(context.Background(), transfer, func(ctx context.Context, _ *lock.Lease) error {
		fmt.Println("both accounts are locked")
		return ctx.Err() // ctx ends if the lock is lost
	})
	fmt.Println(err)
	// Output:
	// both accounts are locked
	// <nil>
}

func ExampleLocker_TryAcquire() {
	ctx := context.Background()
	locker, _ := lock.New(lock.NewMemoryStore(), lock.Config{})
	defer locker.Close()

	lease, _ := locker.TryAcquire(ctx, lock.Request{Keys: []string{"SKU-2"}, Owner: "stock-count", TTL: time.Hour})
	defer func() { _ = lease.Release() }()

	_, err := locker.TryAcquire(ctx, lock.Request{Keys: []string{"SKU-1", "SKU-2"}})
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		fmt.Println(held.Key, "is held by", held.Owner, "for", held.Remaining.Round(time.Minute))
	}
	// Output: SKU-2 is held by stock-count for 1h0m0s
}

// One process takes a lock for a remote client, and another releases it.
func ExampleLease_Detach() {
	ctx, store := context.Background(), lock.NewMemoryStore()
	first, _ := lock.New(store, lock.Config{})
	second, _ := lock.New(store, lock.Config{})
	defer second.Close()

	keys := []string{"SKU-1", "SKU-2"}
	lease, _ := first.TryAcquire(ctx, lock.Request{Namespace: "stock", Keys: keys, Owner: "ana", TTL: time.Minute, NoRenew: true})
	token := lease.Detach().Token
	_ = first.Close()

	statuses, _ := second.Status(ctx, "stock", "SKU-1", "SKU-3")
	for _, status := range statuses {
		fmt.Printf("%s %t %q\n", status.Key, status.Held, status.Owner)
	}
	fmt.Println(second.Release(ctx, lock.Hold{Namespace: "stock", Keys: keys, Token: token}))
	// Output:
	// SKU-1 true "ana"
	// SKU-3 false ""
	// 2 <nil>
}

func ExampleJoinKey() {
	fmt.Println(lock.JoinKey("bin", "A:1"))
	fmt.Println(lock.JoinKey("bin:A", "1"))
	// Output:
	// bin:A%3A1
	// bin%3AA:1
}
