module github.com/acuan/acuan/idempotency/echoidem

go 1.26.0

require (
	github.com/labstack/echo/v4 v4.16.6
	github.com/acuan/acuan v0.0.0-20270102121320-47c201821eec
)

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/labstack/gommon v0.5.0 // indirect
	github.com/mattn/go-colorable v0.1.15 // indirect
	github.com/mattn/go-isatty v0.0.22 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
	github.com/valyala/fasttemplate v1.2.2 // indirect
	golang.org/x/crypto v0.58.0 // indirect
	golang.org/x/net v0.62.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

// This applies only inside the checkout. Elsewhere the version above is the oldest that will do.
replace github.com/acuan/acuan => ../..
