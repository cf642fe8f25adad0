package refdata_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/migrations"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(pgtest.Suite{M: m}) }

var (
	steward = refdata.Actor{TenantID: "platform", Subject: "steward"}
	acme    = refdata.Actor{TenantID: "acme", Subject: "editor-a"}
	globex  = refdata.Actor{TenantID: "globex", Subject: "editor-g"}
)

// set is the key of the value set that a fixture starts with.
const set = "things"

type fixture struct {
	*refdata.Service
	t    *testing.T
	pool *pgxpool.Pool
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	f := node(t, pgtest.New(t, migrations.Migrate), refdata.Config{})
	must(f.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: set, Name: "Things", OverridePolicy: refdata.PolicyExtendAndOverride}))(t)
	return f
}

func node(t *testing.T, pool *pgxpool.Pool, config refdata.Config) fixture {
	t.Helper()
	s := must(refdata.New(t.Context(), pool, config))(t)
	t.Cleanup(s.Close)
	return fixture{s, t, pool}
}

// must(call())(t) is the call's value, or ends the test with its error. Go lets
// no other argument stand beside a call with two results, so t comes after.
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

func refused(t *testing.T, err error, code refdata.ErrorCode, mentions ...string) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	for _, mention := range mentions {
		if !strings.Contains(err.Error(), mention) {
			t.Errorf("%q does not mention %q", err, mention)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// same compares several answers at once.
func same[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func date(text string) refdata.Date {
	if text == "" {
		return refdata.Date{}
	}
	return orPanic(refdata.ParseDate(text)) // tests give only constants
}

func en(label string) []refdata.Label { return []refdata.Label{{Locale: "en", Label: label}} }

func ref(code string) refdata.CodeRef { return refdata.CodeRef{ValueSet: set, Code: code} }

func relabel(label string) refdata.CodePatch {
	return refdata.CodePatch{Labels: patch.Value(en(label))}
}

func entry(code, label string) refdata.Entry {
	return refdata.Entry{Code: code, Labels: []refdata.EntryLabel{{Locale: "en", Label: patch.Value(label)}}}
}

// dated is entry with a window; "" leaves that end open.
func dated(code, label, from, to string) refdata.Entry {
	e := entry(code, label)
	e.ValidFrom, e.ValidTo = patch.Value(date(from)), patch.Value(date(to))
	return e
}

func under(parent, code string) refdata.Entry {
	e := entry(code, "label of "+code)
	e.Parent = patch.Value(parent)
	return e
}

func (f fixture) create(code, label string) refdata.Code {
	return f.period(code, label, "", "")
}

func (f fixture) period(code, label, from, to string) refdata.Code {
	return must(f.CreateCode(f.t.Context(), steward, set, refdata.CodeInput{Code: code, Labels: en(label), ValidFrom: date(from), ValidTo: date(to)}))(f.t)
}

func (f fixture) override(by refdata.Actor, base refdata.Code, label string) refdata.TenantCode {
	return must(f.CreateTenantCode(f.t.Context(), by, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: base.ID, Code: base.Code, Labels: en(label)}))(f.t)
}

func (f fixture) extend(by refdata.Actor, code, label, parent string) refdata.TenantCode {
	return must(f.CreateTenantCode(f.t.Context(), by, refdata.TenantCodeInput{ValueSet: set, Code: code, Labels: en(label), Parent: parent}))(f.t)
}

func (f fixture) get(code string) refdata.Code { return must(f.GetCode(f.t.Context(), ref(code)))(f.t) }

func (f fixture) dryRun(entries ...refdata.Entry) refdata.DryRun {
	return must(f.DryRunImport(f.t.Context(), steward, set, refdata.ImportInput{Codes: entries}))(f.t)
}

func (f fixture) commit(run refdata.DryRun) (refdata.Import, error) {
	return f.CommitImport(f.t.Context(), steward, refdata.ImportRef{ValueSet: set, ID: run.Import.ID}, refdata.CommitInput{Checksum: run.Import.Checksum})
}

// commitAnyway commits also what looks like a cut-off list.
func (f fixture) commitAnyway(run refdata.DryRun) refdata.Import {
	confirmed := refdata.CommitInput{Checksum: run.Import.Checksum, AllowMassDeprecation: true}
	return must(f.CommitImport(f.t.Context(), steward, refdata.ImportRef{ValueSet: set, ID: run.Import.ID}, confirmed))(f.t)
}

func (f fixture) load(entries ...refdata.Entry) refdata.Import {
	return f.commitAnyway(f.dryRun(entries...))
}

func (f fixture) rollback(i refdata.Import) (refdata.Import, error) {
	return f.RollbackImport(f.t.Context(), steward, refdata.ImportRef{ValueSet: set, ID: i.ID})
}

// label is what a tenant is answered, or "-" for not found.
func (f fixture) label(tenant, code string, opts ...refdata.Options) string {
	resolved, err := f.ResolveCode(f.t.Context(), tenant, set, code, append(opts, refdata.Options{})[0])
	if errors.Is(err, refdata.ErrNotFound) {
		return "-"
	}
	return must(resolved, err)(f.t).Label
}

func on(day string) refdata.Options { return refdata.Options{AsOf: date(day)} }

func codesOf(resolved []refdata.ResolvedCode) string {
	codes := make([]string, len(resolved))
	for i, c := range resolved {
		codes[i] = c.Code
	}
	return strings.Join(codes, " ")
}

func (f fixture) listed(tenant string, q refdata.ListQuery) string {
	return codesOf(must(f.List(f.t.Context(), tenant, set, q))(f.t).Items)
}

func (f fixture) version() int64 { return must(f.GetValueSet(f.t.Context(), set))(f.t).Version }

func (f fixture) exec(sql string, arguments ...any) {
	must(f.pool.Exec(f.t.Context(), sql, arguments...))(f.t)
}

func (f fixture) count(table string) (n int) {
	if err := f.pool.QueryRow(f.t.Context(), "SELECT count(*) FROM "+table).Scan(&n); err != nil {
		f.t.Fatal(err)
	}
	return n
}
