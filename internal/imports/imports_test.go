package imports

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/acuan/acuan/"

// A rule denies some packages everything that they would compile, directly or
// not. Our own packages are named without the module. "x/..." is x and all below it.
type rule struct {
	packages []string
	except   []string
	denied   []string
}

var (
	pgx      = []string{"github.com/jackc/...", "github.com/lib/pq/...", "internal/migrate"}
	redis    = []string{"github.com/redis/..."}
	excelize = []string{"github.com/xuri/..."}
	drivers  = slices.Concat(pgx, redis, excelize)

	refdataAndAbove = []string{"refdata/...", "contribution/...", "server/..."}
	commandLine     = []string{"server/cli/...", "server/cmd/..."}
	testSupport     = []string{
		"idempotency/storetest", "lock/locktest", "internal/testkit/pgtest", "internal/testkit/redistest", "internal/testkit/realdata",
		"internal/testkit/proctest", "internal/testkit/relay", "refdata/refdatatest",
	}
	public = slices.Concat([]string{"patch/...", "idempotency/...", "lock/..."}, refdataAndAbove)
)

// rooms are the packages under refdata, each of which builds on those before it.
var rooms = []string{
	"refdata/reftype", "refdata/internal/layer", "refdata/internal/rules", "refdata/internal/cache", "refdata/resolve",
	"refdata/internal/store", "refdata",
}

// roomsAbove lists what a room without a database must not compile.
func roomsAbove(room string) []string {
	return slices.Concat(rooms[slices.Index(rooms, room)+1:], drivers)
}

var rules = []rule{
	{
		packages: []string{"patch/..."},
		denied:   slices.Concat(drivers, refdataAndAbove, []string{"idempotency/...", "lock/...", "net/http", "database/sql"}),
	},
	{packages: []string{"idempotency", "idempotency/storetest", "lock", "lock/locktest"}, denied: drivers},
	{packages: []string{"idempotency/pgstore", "idempotency/sqlstore", "lock/pglock"}, denied: slices.Concat(redis, excelize)},
	{packages: []string{"idempotency/redisstore", "lock/redislock"}, denied: slices.Concat(pgx, excelize)},
	{packages: []string{"idempotency/..."}, denied: slices.Concat(refdataAndAbove, []string{"lock/..."})},
	{packages: []string{"lock/..."}, denied: slices.Concat(refdataAndAbove, []string{"idempotency/..."})},
	{
		packages: []string{"refdata", "refdata/migrations", "refdata/refvalidator", "contribution/..."},
		denied: slices.Concat(excelize, []string{
			"idempotency/...", "refdata/listfile/...", "refdata/httpapi/...", "refdata/admin/...",
		}),
	},
	// The rooms of refdata: each may compile only those before it.
	{packages: []string{"refdata/reftype"}, denied: slices.Concat(roomsAbove("refdata/reftype"), []string{"refdata/internal/..."})},
	{packages: []string{"refdata/internal/layer"}, denied: roomsAbove("refdata/internal/layer")},
	{packages: []string{"refdata/internal/rules"}, denied: roomsAbove("refdata/internal/rules")},
	{packages: []string{"refdata/internal/cache"}, denied: roomsAbove("refdata/internal/cache")},
	{packages: []string{"refdata/resolve", "refdata/remote", "refdata/access", "refdata/refvalidator"}, denied: roomsAbove("refdata/resolve")},
	{
		packages: []string{"refdata/internal/store"},
		denied:   []string{"refdata", "refdata/resolve", "refdata/internal/cache", "refdata/internal/rules"},
	},
	{packages: []string{"refdata/..."}, denied: []string{"contribution/..."}},
	{packages: []string{"refdata/...", "contribution/..."}, denied: slices.Concat(redis, []string{"lock/...", "server/..."})},
	{
		packages: public,
		except:   slices.Concat(commandLine, []string{"refdata/refdatatest"}),
		denied: slices.Concat(commandLine, []string{
			"internal/postgres", "github.com/fergusstrange/...", "github.com/alecthomas/kong/...", "github.com/joho/godotenv/...",
		}),
	},
	{packages: public, except: []string{"server/..."}, denied: []string{"github.com/coreos/go-oidc/...", "github.com/prometheus/..."}},
	{
		packages: public,
		// An internal package is judged through the packages that import it.
		except: slices.Concat(testSupport, []string{"idempotency/internal/...", "lock/internal/...", "refdata/internal/...", "server/internal/..."}),
		denied: slices.Concat(testSupport, []string{"examples/...", "testing", "github.com/alicebob/miniredis/..."}),
	},
}

func matches(patterns []string, pkg string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		root, tree := strings.CutSuffix(pattern, "/...")
		return pkg == root || tree && strings.HasPrefix(pkg, root+"/")
	})
}

// forbidden returns those of a package's dependencies that some rule denies it.
func forbidden(pkg string, deps []string) []string {
	return slices.DeleteFunc(slices.Clone(deps), func(dep string) bool {
		return !slices.ContainsFunc(rules, func(r rule) bool {
			return matches(r.packages, pkg) && !matches(r.except, pkg) && matches(r.denied, dep)
		})
	})
}

func TestImportsPointOneWay(t *testing.T) {
	const root = "../.."
	// The test cache sees the folders that the test reads, but not those that go list does.
	err := filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && len(entry.Name()) > 2 && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-C", root, "-deps",
		"-f", `{{if and .Module .Module.Main}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, "./...")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(out), module+"patch ") {
		t.Fatalf("go list did not list the module's packages:\n%s", out)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		names := strings.Fields(line)
		if deps := forbidden(names[0], names[1:]); len(deps) > 0 {
			t.Errorf("%s must not compile %s", names[0], strings.Join(deps, ", "))
		}
	}
}

func TestRulesTellAllowedFromDenied(t *testing.T) {
	for _, c := range []struct {
		pkg, dep string
		denied   bool
	}{
		{"lock", "github.com/jackc/pgx/v5", true},
		{"lock/pglock", "github.com/jackc/pgx/v5", false},
		{"server", "internal/postgres", true},
		{"server/cli", "internal/postgres", false},
		{"refdata", "idempotency", true},
		{"refdata/httpapi", "idempotency", false},
		{"refdata/resolve", "github.com/jackc/pgx/v5", true},
		{"refdata/internal/layer", "refdata/internal/rules", true},
		{"refdata/internal/rules", "refdata/internal/layer", false},
	} {
		if got := len(forbidden(c.pkg, []string{c.dep})) > 0; got != c.denied {
			t.Errorf("%s importing %s: denied is %v, want %v", c.pkg, c.dep, got, c.denied)
		}
	}
}

func TestTheServiceHasNoSQL(t *testing.T) {
	files, err := filepath.Glob("../../refdata/*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	sql := regexp.MustCompile(`\b(SELECT|INSERT INTO|DELETE FROM|UPDATE acuan)\b|pgx\.Batch`)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if found := sql.Find(text); found != nil && !strings.HasSuffix(file, "_test.go") {
			t.Errorf("%s has %q; SQL belongs in refdata/internal/store", file, found)
		}
	}
}

// A static binary in an empty container has no other zone database.
func TestTheResolverBringsItsOwnTimeZones(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"refdata/resolve").Output()
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(strings.Fields(string(deps)), "time/tzdata") {
		t.Error("refdata/resolve does not compile time/tzdata")
	}
}
