// Remote resolves a code for some tenants from its own memory, and prints each answer
// again when it changes. It keeps working, also after a restart, while the server is down.
//
//	export ACUAN_URL=http://127.0.0.1:3080
//	export ACUAN_TOKEN=$(go run ./examples/server token create --all-tenants --role reader)
//	go run ./examples/remote currency IDR acme globex
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/remote"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: remote VALUE_SET CODE TENANT...")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Args[1], os.Args[2], os.Args[3:]); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, valueSet, code string, tenants []string) error {
	caches, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	lists, err := remote.New(ctx, remote.Config{
		URL:      os.Getenv("ACUAN_URL"),
		Token:    os.Getenv("ACUAN_TOKEN"),
		CacheDir: filepath.Join(caches, "acuan-example"),
	})
	if err != nil {
		return err
	}
	defer lists.Close()

	printed := map[string]string{}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		for _, tenant := range tenants {
			answer, err := lists.ResolveCode(ctx, tenant, valueSet, code, reftype.Options{})
			if err != nil {
				return err
			}
			if answer.Revision != printed[tenant] {
				fmt.Printf("%s: %s (revision %s)\n", tenant, answer.Label, answer.Revision)
				printed[tenant] = answer.Revision
			}
		}
	}
	return ctx.Err()
}
