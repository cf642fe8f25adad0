package echoidem_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/labstack/echo/v4"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/echoidem"
)

func ExampleRequire() {
	store, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	if err != nil {
		log.Fatal(err)
	}

	tries := 0
	e := echo.New()
	e.POST("/orders", func(c echo.Context) error {
		tries++
		if tries == 1 {
			return echo.NewHTTPError(http.StatusServiceUnavailable, "try again") // frees the key
		}
		return c.JSON(http.StatusCreated, map[string]int{"try": tries})
	}, echoidem.Require(engine))

	for range 3 {
		r, w := httptest.NewRequest(http.MethodPost, "/orders", nil), httptest.NewRecorder()
		r.Header.Set("Idempotency-Key", "order-001")
		e.ServeHTTP(w, r)
		fmt.Print(w.Code, " ", w.Body)
	}
	// Output:
	// 503 {"message":"try again"}
	// 201 {"try":2}
	// 201 {"try":2}
}
