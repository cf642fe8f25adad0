package redisstore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func Example() {
	server, err := redistest.Start() // your Redis
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	client, err := rueidis.NewClient(server.Options())
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	ctx := context.Background()
	store, err := redisstore.New(ctx, client, redisstore.Config{Prefix: "mailer:"})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	if err != nil {
		log.Fatal(err)
	}

	send := func(_ context.Context, to string) (string, error) { return "sent to " + to, nil }
	for range 2 {
		fmt.Println(idempotency.Do(ctx, engine, idempotency.Operation{Scope: "welcome", Key: "user-7"}, "user7@example.com", send))
	}
	// Output:
	// sent to user7@example.com false <nil>
	// sent to user7@example.com true <nil>
}
