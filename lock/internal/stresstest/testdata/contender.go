// The contender takes one key again and again for three seconds, in the Redis or
// PostgreSQL that its argument names. For each lease it prints the fence, and the
// times at which it began and ended to hold it. It uses only the released API.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/rueidis"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/pglock"
	"github.com/acuan/acuan/lock/redislock"
)

func main() {
	locker := must(lock.New(connect(os.Args[1]), lock.Config{}))
	defer locker.Close()
	end := time.Now().Add(3 * time.Second)
	var workers sync.WaitGroup
	for _, keys := range [][]string{{"hot"}, {"hot"}, {"other", "hot"}} {
		workers.Go(func() {
			for time.Now().Before(end) {
				lease := must(locker.Acquire(context.Background(), lock.Request{Keys: keys, MaxWait: 20 * time.Second}))
				from := time.Now().UnixNano()
				time.Sleep(100 * time.Microsecond)
				fmt.Println(lease.Fence(), from, time.Now().UnixNano())
				if err := lease.Release(); err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	workers.Wait()
}

func connect(url string) lock.Store {
	ctx := context.Background()
	if strings.HasPrefix(url, "redis://") {
		client := must(rueidis.NewClient(must(rueidis.ParseURL(url))))
		return must(redislock.New(ctx, client, redislock.Config{}))
	}
	return must(pglock.New(must(pgxpool.New(ctx, url)), pglock.Config{}))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
