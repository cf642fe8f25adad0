// Command redisonly keeps idempotency records in Redis alone. It is built against
// the released version and today's, and prints the answers that it gets.
//
//	redisonly ADDRESS NAME
//
// Work that runs answers with NAME, so a replay shows which program did the work.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
)

func main() {
	ctx, address, name := context.Background(), os.Args[1], os.Args[2]
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{address}, DisableCache: true})
	check(err)
	store, err := redisstore.New(ctx, client, redisstore.Config{})
	check(err)
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	check(err)

	pay := engine.Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/payments/1")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, "paid by ", name)
	}))
	for _, request := range []struct{ key, contentType, body string }{
		{"json", "application/json", `{"b": 1.50, "a": ["é"]}`},
		{"form", "application/x-www-form-urlencoded", "b=1&a=2"},
		{"text", "text/plain", "one hundred"},
	} {
		r := httptest.NewRequest(http.MethodPost, "/payments?currency=IDR", strings.NewReader(request.body))
		r.Header.Set("Idempotency-Key", request.key)
		r.Header.Set("Content-Type", request.contentType)
		w := httptest.NewRecorder()
		pay.ServeHTTP(w, r)
		fmt.Println(w.Code, w.Header().Get("Location"), w.Body)
	}

	send := func(context.Context, string) (string, error) { return "sent by " + name, nil }
	result, _, err := idempotency.Do(ctx, engine, idempotency.Operation{Scope: "mail", Key: "user-7"}, "welcome", send)
	check(err)
	fmt.Println(result)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
