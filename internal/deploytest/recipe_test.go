//go:build deploy && unix

package deploytest

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/child"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

// buildOutside builds a program in a new module, which takes Acuan from a git URL.
func buildOutside(t *testing.T, env []string, source string) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o600))
	tool(t, dir, env, "go", "mod", "init", "example.invalid/user")
	tool(t, dir, env, "go", "get", module+"@latest")
	tool(t, dir, env, "go", "build", "-mod=mod", "-o", "program", ".")
	return filepath.Join(dir, "program")
}

func TestFrameworkModulesFromAGitURL(t *testing.T) {
	t.Parallel()
	env := publish(t)
	t.Run("echo v4 and v5", func(t *testing.T) {
		buildOutside(t, env, `package main
			import v4 "`+module+`/idempotency/echoidem"
			import v5 "`+module+`/idempotency/echoidem/v5"
			func main() { v4.Require(nil); v5.Require(nil) }`)
	})
	t.Run("the recipe for gin and GORM takes a payment once", func(t *testing.T) {
		testPaymentThroughAKill(t, buildOutside(t, env, block(t, "docs/recipes.md", "go", "ginidem.Require")))
	})
}

func testPaymentThroughAKill(t *testing.T, binary string) {
	pool := pgtest.Private(t, pgtest.Options{}).New(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	start := func() *exec.Cmd {
		service := exec.CommandContext(t.Context(), binary)
		service.Env = []string{"DATABASE_URL=" + pgtest.URL(pool), "PASSWORD=secret", "ADDRESS=" + free.Addr().String()}
		child.DieWithParent(service)
		must(t, service.Start())
		t.Cleanup(func() { _ = service.Wait() }) // reports the kill
		return service
	}
	first := start()
	awaitTrue(t, pool, "SELECT to_regclass('payments') IS NOT NULL")

	// The lock stops the service between its payment and its record.
	blocker, err := pool.Begin(t.Context())
	must(t, err)
	defer blocker.Rollback(t.Context())
	_, err = blocker.Exec(t.Context(), `
		CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE TRIGGER pause AFTER INSERT ON payments EXECUTE FUNCTION pause();
		COMMIT AND CHAIN;
		SELECT pg_advisory_xact_lock(1)`)
	must(t, err)

	answers := make([]string, 20)
	var clients sync.WaitGroup
	defer clients.Wait()
	for i := range answers {
		clients.Go(func() { answers[i] = pay(t, "http://"+free.Addr().String()) })
	}
	awaitTrue(t, pool, "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
	must(t, first.Process.Kill())
	must(t, blocker.Rollback(t.Context()))
	start()
	clients.Wait()

	for _, answer := range answers {
		if answer != `201 Created {"id":2,"amount":500}` { // the first id went with the killed process
			t.Errorf("a client got %s", answer)
		}
	}
	var rows int
	must(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM payments").Scan(&rows))
	if rows != 1 {
		t.Errorf("%d payments, want 1", rows)
	}
}

func pay(t *testing.T, url string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/payments", strings.NewReader(`{"amount":500}`))
	if err != nil {
		return err.Error()
	}
	request.SetBasicAuth("ana", "secret")
	request.Header.Set(idempotency.KeyHeader, "payment-1")
	client := &http.Client{Transport: &idempotency.Transport{MaxAttempts: 200, MaxBackoff: 200 * time.Millisecond}}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a part of it fails the comparison
	return response.Status + " " + string(body)
}

func awaitTrue(t *testing.T, pool *pgxpool.Pool, query string) {
	t.Helper()
	giveUp := time.Now().Add(time.Minute)
	for holds := false; !holds; time.Sleep(20 * time.Millisecond) {
		must(t, pool.QueryRow(t.Context(), query).Scan(&holds))
		if time.Now().After(giveUp) {
			t.Fatalf("this never came true: %s", query)
		}
	}
}
