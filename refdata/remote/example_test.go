package remote_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/remote"
	"github.com/acuan/acuan/server"
)

func Example() {
	ctx := context.Background()
	url, token, stop := serveCurrencies(ctx)
	defer stop()

	lists, err := remote.New(ctx, remote.Config{URL: url, Token: token, Preload: []string{"currency"}})
	if err != nil {
		log.Fatal(err)
	}
	defer lists.Close()

	code, err := lists.ResolveCode(ctx, "acme", "currency", "IDR", reftype.Options{Locale: "id"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(code.Label, lists.Status().Connected)
	// Output: Rupiah Indonesia true
}

// serveCurrencies stands for the server that another team runs.
func serveCurrencies(ctx context.Context) (url, token string, stop func()) {
	pool, drop := pgtest.Open(server.Migrate)
	handler, err := server.New(ctx, server.Config{Pool: pool, Logger: quiet})
	if err != nil {
		log.Fatal(err)
	}
	_, syncErr := contribution.Sync(ctx, handler.Service(), samples.Module())
	_, token, err = server.CreateToken(ctx, pool, server.TokenInput{TenantID: "acme", Role: access.Reader})
	if err := errors.Join(syncErr, err); err != nil {
		log.Fatal(err)
	}
	listening := httptest.NewServer(handler)
	return listening.URL, token, func() {
		listening.Close()
		_ = handler.Close()
		drop()
	}
}
