package recipes

import (
	"net/http"

	"github.com/labstack/echo/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/echoidem/v5"
	"github.com/acuan/acuan/idempotency/pgstore"
)

func echoRoutes(e *echo.Echo, engine *idempotency.Engine) {
	e.POST("/payments", func(c *echo.Context) error {
		var payment Payment
		if err := c.Bind(&payment); err != nil {
			return err
		}
		ctx := c.Request().Context()
		tx, _ := pgstore.Tx(ctx)
		row := tx.QueryRow(ctx, "INSERT INTO payments (amount) VALUES ($1) RETURNING id", payment.Amount)
		if err := row.Scan(&payment.ID); err != nil {
			return err // rolls back, and goes on to echo's error handler
		}
		return c.JSON(http.StatusCreated, payment)
	}, echoidem.Require(engine))
}
