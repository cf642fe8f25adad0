package cli_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/server/cli"
)

// envOf starts serve, and returns what Mount was given.
func envOf(sh shell, args ...string) (env cli.Env) {
	sh.t.Helper()
	seen := errors.New("seen")
	sh.app.Mount = func(_ context.Context, _ *http.ServeMux, e cli.Env) error {
		env = e
		return seen
	}
	if r := sh.run(append([]string{"--addr", "127.0.0.1:0"}, args...)...); !errors.Is(r.err, seen) {
		sh.t.Fatalf("serve failed: %s", r.stderr)
	}
	return env
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	env := envOf(outside(t, cli.App{}))
	want := cli.Locks{Locker: env.Locks.Locker, Wait: 700 * time.Millisecond, TTL: 10 * time.Second, MaxResourceTTL: 5 * time.Minute}
	if env.Locks != want || want.Locker == nil || env.Idempotency.Store == nil || env.Idempotency.TTL != 5*time.Minute || env.Embedded {
		t.Errorf("got %+v", env)
	}
}

func TestTheStrategyRejectDoesNotWait(t *testing.T) {
	t.Parallel()
	if wait := envOf(outside(t, cli.App{}), "--lock-strategy", "reject").Locks.Wait; wait != 0 {
		t.Errorf("it waits %s", wait)
	}
}

func TestFlagsComeBeforeTheEnvironmentBeforeTheFile(t *testing.T) {
	sh := outside(t, cli.App{})
	dotenv := file(t, ".env", "\uFEFFIDEMPOTENCY_TTL=60\r\n# locks\r\nexport LOCK_DISTRIBUTED_TTL=1\r\nLOCK_DISTRIBUTED_RETRY=1\r\n"+
		"LOCK_DISTRIBUTED_STRATEGY=\"retry\"\r\nLOCK_RESOURCE_MAX_TTL=1\r\nLOCK_DISTRIBUTED_RETRY_DELAY=\r\n"+
		"IDEMPOTENCY_ENABLED=false\r\nLOCK_DISTRIBUTED_ENABLED=false\r\nACUAN_ALLOWED_HOSTS=a.example, b.example\r\n")
	t.Setenv("LOCK_DISTRIBUTED_TTL", "2m")
	t.Setenv("LOCK_DISTRIBUTED_RETRY", "2")
	t.Setenv("LOCK_RESOURCE_MAX_TTL", "")
	want := cli.Locks{Wait: 1500 * time.Millisecond, TTL: 2 * time.Minute, MaxResourceTTL: 5 * time.Minute}
	named := envOf(sh, "--env-file", dotenv, "--lock-retry", "4")
	t.Chdir(filepath.Dir(dotenv))
	for _, env := range []cli.Env{named, envOf(sh, "serve", "--lock-retry", "4")} {
		if env.Locks != want || env.Idempotency.Store != nil || env.Idempotency.TTL != time.Minute {
			t.Errorf("got %+v", env)
		}
	}
}

func TestBadSettingsAreNamedAndNoPasswordIsShown(t *testing.T) {
	t.Parallel()
	gone := redistest.New(t, "requirepass right")
	host, port, err := net.SplitHostPort(gone.Addr())
	must(t, err)
	data := filepath.Join(t.TempDir(), "data")
	sh := shell{t, cli.App{}, []string{"--data-dir", data, "--addr", "127.0.0.1:0"}}
	check := func(settings, want string) {
		t.Helper()
		r := sh.fails("--env-file", file(t, "settings", settings))
		contains(t, r.stderr, want)
		lacks(t, r.stderr+r.stdout, "hunter2")
	}
	redis := "CACHE_ENABLED=true\nREDIS_HOST=" + host + "\nREDIS_PORT=" + port + "\nREDIS_PASSWORD=hunter2"
	check(redis, "Redis at "+gone.Addr())
	gone.Kill()
	for settings, want := range map[string]string{
		redis:                            "Redis at " + gone.Addr(),
		"IDEMPOTENCY_ENABLED=true":       "needs CACHE_ENABLED=true",
		"IDEMPOTENCY_ENABLED=perhaps":    "IDEMPOTENCY_ENABLED",
		"IDEMPOTENCY_TTL=0":              "IDEMPOTENCY_TTL",
		"IDEMPOTENCY_TTL=soon":           "IDEMPOTENCY_TTL",
		"LOCK_DISTRIBUTED_STRATEGY=spin": "LOCK_DISTRIBUTED_STRATEGY",
		"LOCK_DISTRIBUTED_TTL=2d":        "LOCK_DISTRIBUTED_TTL",
		"LOCK_DISTRIBUTED_RETRY=-1":      "LOCK_DISTRIBUTED_RETRY",
		"LOCK_DISTRIBUTED_RETRY=64":      "LOCK_DISTRIBUTED_RETRY",
		"ACUAN_RATE_LIMIT=0":             "ACUAN_RATE_LIMIT",
		"ACUAN_LOG_LEVEL=loud":           "ACUAN_LOG_LEVEL",
		"ACUAN_OIDC_AUDIENCE=acuan":      "ACUAN_OIDC_ISSUER",
		"ACUAN_ALLOWED_HOSTS=https://a":  "ACUAN_ALLOWED_HOSTS",
		`REDIS_PASSWORD="hunter2`:        "quotation mark",

		"CACHE_ENABLED=true\nREDIS_URL=redis://:hunter2%zz@" + gone.Addr(): "REDIS_URL",
		"CACHE_ENABLED=true\nREDIS_URL=redis://:hunter2@" + gone.Addr():    "Redis at",
		"DATABASE_URL=postgres://me:hunter2/x@" + gone.Addr() + "/db":      "DATABASE_URL",
		"DATABASE_URL=postgres://me:12/hunter2@" + gone.Addr() + "/db":     "DATABASE_URL",
		"DATABASE_URL=postgres://me:hunter2@" + gone.Addr() + "/db":        "PostgreSQL cannot be used",
	} {
		check(settings, want)
	}
	contains(t, sh.fails("--env-file", "missing.env").stderr, "missing.env")
	if _, err := os.Stat(data); err == nil {
		t.Error("a refused start made a database")
	}
}

func TestRedisIsUsedWhenAskedFor(t *testing.T) {
	t.Parallel()
	redis := redistest.New(t, "requirepass hunter2")
	env := envOf(outside(t, cli.App{}), "--idempotency-enabled", "--cache-enabled", "--redis-url", "redis://"+redis.Addr(), "--redis-password", "hunter2")
	if _, cached := env.Idempotency.Store.(*redisstore.Cache); !cached {
		t.Errorf("got %+v", env.Idempotency)
	}
}

func TestTheManualHasEverySettingAndFlag(t *testing.T) {
	t.Parallel()
	var manual []byte
	for _, page := range []string{"cli", "importing", "limits"} {
		text, err := os.ReadFile("../../docs/" + page + ".md")
		must(t, err)
		manual = append(manual, text...)
	}
	sh := shell{t: t}
	for _, command := range [][]string{
		{"serve"}, {"token", "create"}, {"token", "list"}, {"admin-link"}, {"import"}, {"commit"}, {"rollback"},
		{"export"}, {"resolve"}, {"contributions", "sync"},
	} {
		help := sh.ok(append(command, "--help")...)
		contains(t, help, "Usage: acuan "+command[0])
		for _, name := range regexp.MustCompile(`--[a-z-]+|[A-Z]+(_[A-Z]+)+`).FindAllString(help, -1) {
			if !regexp.MustCompile(name + `[^\w-]`).Match(manual) {
				t.Errorf("%s: %s is not in the manual", command, name)
			}
		}
	}
}

func TestAFolderNamedDotEnvIsNoSettingsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir(".env", 0o700)) // as Python's virtual environments often are
	sh := shell{t: t}
	sh.ok("contributions", "check")
	contains(t, sh.fails("contributions", "check", "--env-file", ".env").stderr, ".env")
}
