module github.com/acuan/acuan/idempotency/echoidem/v5

go 1.26.0

require (
	github.com/labstack/echo/v5 v5.5.0
	github.com/acuan/acuan v0.0.0-20270102121320-47c201821eec
)

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/google/uuid v1.6.0 // indirect
)

// This applies only inside the checkout. Elsewhere the version above is the oldest that will do.
replace github.com/acuan/acuan => ../../..
