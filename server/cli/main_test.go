package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/server"
	"github.com/acuan/acuan/server/cli"
)

func TestMain(m *testing.M) {
	// The tests must never reach a database or a Redis that the developer has set.
	ours := regexp.MustCompile(`^(DATABASE_URL|CACHE_ENABLED|(REDIS|LOCK|IDEMPOTENCY|ACUAN)_\w+)=`)
	for _, pair := range os.Environ() {
		if m := ours.FindStringSubmatch(pair); m != nil && !strings.HasPrefix(pair, "ACUAN_TEST_") && !strings.HasPrefix(pair, "ACUAN_POSTGRES_") {
			os.Unsetenv(m[1])
		}
	}
	goleak.VerifyTestMain(pgtest.Suite{M: m}, goleak.IgnoreAnyFunction(redistest.DelayedRefresh))
}

var withSamples = cli.App{Contributions: []contribution.Module{samples.Module()}}

// shell runs an App's commands on one database.
type shell struct {
	t     *testing.T
	app   cli.App
	flags []string
}

func outside(t *testing.T, app cli.App) shell {
	return shell{t, app, []string{"--database-url", pgtest.URL(pgtest.New(t, server.Migrate))}}
}

func embedded(t *testing.T, app cli.App) shell {
	return shell{t, app, []string{"--data-dir", filepath.Join(t.TempDir(), "data")}}
}

type result struct {
	stdout, stderr string
	err            error
}

func (s shell) run(args ...string) result {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	var stdout, stderr output
	err := cli.Run(ctx, s.app, slices.Concat(s.flags, args), &stdout, &stderr)
	return result{stdout.String(), stderr.String(), err}
}

func (s shell) ok(args ...string) string {
	s.t.Helper()
	r := s.run(args...)
	if r.err != nil {
		s.t.Fatalf("%q failed: %s", args, r.stderr)
	}
	return r.stdout
}

func (s shell) fails(args ...string) result {
	s.t.Helper()
	r := s.run(args...)
	if r.err == nil {
		s.t.Fatalf("%q succeeded: %s", args, r.stdout)
	}
	return r
}

type serving struct {
	url            string
	stdout, stderr *output
	cancel         func()
	wait           func() error
}

func (s shell) serve(args ...string) serving {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	ended := make(chan error, 1)
	v := serving{stdout: &output{}, stderr: &output{}, cancel: cancel, wait: sync.OnceValue(func() error { return <-ended })}
	go func() {
		ended <- cli.Run(ctx, s.app, slices.Concat(s.flags, []string{"--addr", "127.0.0.1:0"}, args), v.stdout, v.stderr)
	}()
	s.t.Cleanup(func() { _ = v.stop() })
	for v.url == "" {
		if len(ended) > 0 {
			s.t.Fatalf("serve ended: %s", v.stderr)
		}
		time.Sleep(5 * time.Millisecond)
		v.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(v.stdout.String())
	}
	return v
}

func (v serving) stop() error {
	v.cancel()
	return v.wait()
}

// fetch returns the status and the body, or the error.
func fetch(url, token string) string {
	r, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	r.Close = true
	r.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func file(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
