package ginidem_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/gin-gonic/gin"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/ginidem"
)

func ExampleRequire() {
	store, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{
		Scope: func(r *http.Request) string { return ginidem.Context(r).GetString("user") },
	})
	if err != nil {
		log.Fatal(err)
	}

	orders := 0
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.Use(func(c *gin.Context) { c.Set("user", "ana") }) // your authentication
	router.POST("/orders", ginidem.Require(engine), func(c *gin.Context) {
		orders++
		c.String(http.StatusCreated, "order %d", orders)
	})

	for range 2 {
		r, w := httptest.NewRequest(http.MethodPost, "/orders", nil), httptest.NewRecorder()
		r.Header.Set("Idempotency-Key", "order-001")
		router.ServeHTTP(w, r)
		fmt.Println(w.Code, w.Body)
	}
	// Output:
	// 201 order 1
	// 201 order 1
}
