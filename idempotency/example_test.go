package idempotency_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/acuan/acuan/idempotency"
)

func Example() {
	store, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	if err != nil {
		log.Fatal(err)
	}

	payments := 0
	mux := http.NewServeMux()
	mux.Handle("POST /payments", engine.Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		payments++
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintln(w, "payment", payments)
	})))

	for _, body := range []string{`{"amount":100}`, `{ "amount": 100 }`, `{"amount":999}`} {
		r := httptest.NewRequest(http.MethodPost, "/payments", strings.NewReader(body))
		r.Header.Set("Idempotency-Key", "pay-001")
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, r)
		fmt.Print(w.Code, w.Header()["Idempotent-Replayed"], w.Body)
	}
	// Output:
	// 201 [] payment 1
	// 201 [true] payment 1
	// 422 [] {"title":"Idempotency-Key conflict","status":422,"detail":"This Idempotency-Key has been used with a different request body","code":"conflict"}
}

func ExampleDo() {
	store, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	if err != nil {
		log.Fatal(err)
	}

	stock := 0
	receive := func(ctx context.Context, quantity int) (int, error) {
		stock += quantity
		idempotency.AfterCommit(ctx, func(context.Context) { fmt.Println("recorded") })
		return stock, nil
	}
	for range 2 { // the queue delivers the message twice
		op := idempotency.Operation{Scope: "receive-stock", Key: "INB-2026-001"}
		fmt.Println(idempotency.Do(context.Background(), engine, op, 12, receive))
	}
	// Output:
	// recorded
	// 12 false <nil>
	// 12 true <nil>
}

func ExampleTransport() {
	keys := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if keys <- r.Header.Get("Idempotency-Key"); len(keys) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()

	client := &http.Client{Transport: &idempotency.Transport{KeyPrefix: "payment"}}
	resp, err := client.Post(server.URL, "application/json", strings.NewReader(`{"amount":100}`))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	first, second := <-keys, <-keys
	fmt.Println(resp.Status, "- same key:", first == second)
	// Output: 200 OK - same key: true
}

func ExampleBuildDeterministicKey() {
	fmt.Println(idempotency.BuildDeterministicKey("inventory", "receive", "INB-2026-001"))
	fmt.Println(idempotency.BuildDeterministicKey("inventory", "receive:INB-2026-001"))
	// Output:
	// inventory:receive:INB-2026-001
	// inventory:receive%3AINB-2026-001
}
