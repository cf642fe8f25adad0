package httpapi

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/migrations"
)

func TestNewNamesWhatIsMissing(t *testing.T) {
	whole := withUnits(t).handler.config
	for field, spoil := range map[string]func(*Config){
		"Service":       func(c *Config) { c.Service = nil },
		"Store":         func(c *Config) { c.Store = nil },
		"Authenticator": func(c *Config) { c.Authenticator = nil },
		"CacheBytes":    func(c *Config) { c.CacheBytes = -1 },
	} {
		config := whole
		spoil(&config)
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("with a bad %s: %v", field, err)
		}
	}
}

func TestChecksComeInTheirOrder(t *testing.T) {
	c := withUnits(t)
	c.createCode("unit", "KG", "Kilogram")
	forged := c.as("forged")
	reader := c.as("acme/reader")
	used := c.key("used")
	used.post(units+"/codes", entry("G", "Gram")).ok()
	tooLarge := strings.Repeat(" ", smallBody+1)
	badField := entry("A", "A", `"sortOrder":"x"`)

	c.with("Authorization", "").key("").patch(units, tooLarge).refused(401, "AUTH_REQUIRED")
	forged.key("").patch(units, tooLarge).refused(400, "IDEMPOTENCY_REQUIRED")
	forged.patch(units+"?colour=red", tooLarge).refused(413, "PAYLOAD_TOO_LARGE")
	forged.get("/value-sets?status=gone").invalid("status")
	forged.get("/tenant-codes").invalid("valueSet")
	forged.patch(units+"/codes/KG", `{"colour":1}`).invalid("colour")
	forged.post(units+"/imports/1/commit", `{}`).invalid("checksum")
	forged.post("/tenant-codes", badField).invalid()
	forged.post("/tenant-codes", entry("A", "A", `"sortOrder":"x"`, `"valueSet":"unit"`)).refused(401, "AUTH_REQUIRED")
	reader.post("/value-sets/none/codes", badField).refused(403, "ACCESS_DENIED")
	used.post("/value-sets/none/codes", badField).notFound()
	c.post("/value-sets/none/codes", badField).notFound()
	c.post("/tenant-codes", entry("A", "A", `"sortOrder":"x"`, `"valueSet":"none"`)).notFound()
	used.post(units+"/codes", badField).refused(422, "IDEMPOTENCY_CONFLICT")
	c.post(units+"/codes", entry("KG", " ")).invalid("label")
}

func TestAKeyBelongsToOneCallerAndOneRequest(t *testing.T) {
	var outcomes []idempotency.Outcome
	c := withUnits(t, func(config *Config) {
		config.Observe = func(e idempotency.Event) { outcomes = append(outcomes, e.Outcome) }
	})
	c.createSet("second")
	c = c.key("k")
	outcomes = nil
	c.post(units+"/codes", entry("A", "")).invalid("label")
	c.post(units+"/codes", entry("A", "A")).ok()
	c.post(units+"/codes", `{ "labels": [{"label":"A","locale":"en"}], "code": "A" }`).ok().hasHeader("Idempotent-Replayed", "true")
	c.post("/value-sets/second/codes", entry("A", "A")).refused(422, "IDEMPOTENCY_CONFLICT")
	if want := []idempotency.Outcome{idempotency.Failed, idempotency.Executed, idempotency.Replayed, "conflict"}; !slices.Equal(outcomes, want) {
		t.Errorf("observed %v, want %v", outcomes, want)
	}
	c.as("acme/steward/ana").post(units+"/codes", entry("A", "A")).refused(409, "DUPLICATE_CODE")
	c.as("globex/steward").post(units+"/codes", entry("A", "A")).refused(409, "DUPLICATE_CODE")
}

func TestSimultaneousCreatesOfOneCodeMakeOne(t *testing.T) {
	c := withUnits(t)
	other := c.node(c.pool)
	race := func(first, second client, code string) []int {
		statuses := make([]int, 4)
		var all sync.WaitGroup
		for i, node := range []client{first, second, first, second} {
			all.Go(func() { statuses[i] = node.post(units+"/codes", entry(code, code)).Code })
		}
		all.Wait()
		slices.Sort(statuses)
		return statuses
	}
	if got := race(c, other, "A"); !slices.Equal(got, []int{200, 409, 409, 409}) {
		t.Errorf("with a key each: %v", got)
	}
	if got := race(c.key("k"), other.key("k"), "B"); !slices.Equal(got, []int{200, 200, 200, 200}) {
		t.Errorf("with one key: %v", got)
	}
	c.get("/audit").has("data.records.*.attributes.code", "B,A,(absent)")
}

func TestNoMutationRunsWithoutATransaction(t *testing.T) {
	t.Parallel()
	store := must(idempotency.NewMemoryStore(idempotency.MemoryConfig{}))(t)
	t.Cleanup(store.Close)
	var log strings.Builder
	c := newClient(t, func(config *Config) { config.Store, config.Logger = store, slog.New(slog.NewTextHandler(&log, nil)) })
	c.with(CorrelationHeader, "c-1").post("/value-sets", `{"key":"k","name":"K"}`).refused(500, "INTERNAL_ERROR")
	c.get("/value-sets").has("data.valueSets", "[]")
	if !strings.Contains(log.String(), "pgstore") || !strings.Contains(log.String(), "c-1") {
		t.Errorf("the log does not give the cause: %s", &log)
	}
}

func TestAnUnreachableDatabaseIsBusy(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{})
	c := client{t: t}.node(cluster.New(t, migrations.Migrate, pgstore.Migrate))
	must(0, cluster.Stop())(t)
	defer func() { must(0, cluster.Start())(t) }() // so that the database can be dropped
	c.get("/value-sets").refused(503, "DATABASE_BUSY")
	c.get("/resolve?valueSet=unit&code=KG").refused(503, "DATABASE_BUSY")
	c.pool.Reset() // one lost connection does not yet show that the database is failing
	c.get("/value-sets").refused(503, "DATABASE_BUSY").hasHeader("Retry-After", "30")
	c.post("/value-sets", `{"key":"k","name":"K"}`).refused(503, "DATABASE_BUSY").hasHeader("Retry-After", "30")
}

func TestAuthenticatorsFailureIsNotABadToken(t *testing.T) {
	t.Parallel()
	var who access.Principal
	err := errors.New("the provider is down")
	c := newClient(t, func(config *Config) {
		config.Authenticator = access.AuthenticatorFunc(func(*http.Request) (access.Principal, error) { return who, err })
	})
	c.get("/value-sets").refused(503, "DATABASE_BUSY").hasHeader("Retry-After", "2")
	who = access.Principal{Subject: "ana", Roles: []access.Role{access.Steward}}
	err = nil
	c.get("/value-sets").refused(400, "TENANT_REQUIRED")
	who.TenantID = "0190c6f2-7b1e-7c3a-9d4e-5f6a7b8c9d0e"
	c.with("Authorization", "").with(TenantHeader, strings.ToUpper(who.TenantID)).get("/value-sets").ok()
}

func TestSecondCheckComesBeforeAReplay(t *testing.T) {
	var verdict error
	c := withUnits(t, func(config *Config) {
		config.SecondCheck = func(_ *http.Request, _ access.Principal, permission access.Permission) error {
			if permission.HighRisk() {
				return verdict
			}
			return nil
		}
	}).key("k")
	c.delete(units).ok()
	verdict = errors.New("sign in again")
	c.delete(units).refused(403, "ACCESS_DENIED", "sign in again")
	verdict = &refdata.Error{Code: "TENANT_READ_ONLY", Message: "the account is frozen"}
	c.delete(units).refused(403, "TENANT_READ_ONLY", "frozen")
	c.get(units).ok()
}

func TestSecondCheckGuardsATenantsRowsOnEveryRoute(t *testing.T) {
	c := withUnits(t)
	c.createCode("unit", "PAL", "Pallet")
	c.override("unit", "PAL", "Acme's")
	c = c.node(c.pool, func(config *Config) {
		config.SecondCheck = func(_ *http.Request, _ access.Principal, permission access.Permission) error {
			if permission == access.ReadTenantCodes {
				return errors.New("only the baseline")
			}
			return nil
		}
	})
	c.get(units + "/export").ok()
	c.get(units+"/export?view=tenant").refused(403, "ACCESS_DENIED", "only the baseline")
	for _, target := range []string{units + "/codes/PAL/history", units + "/diff?from=1"} {
		c.get(target).refused(403, "ACCESS_DENIED", "only the baseline")
	}
}

func TestTheHostsCorrelationIDIsUsed(t *testing.T) {
	c := withUnits(t)
	w := httptest.NewRecorder()
	r := httptest.NewRequest(http.MethodGet, "/value-sets", nil)
	r.Header.Set(CorrelationHeader, "the client's")
	w.Header().Set(CorrelationHeader, "the host's")
	c.handler.ServeHTTP(w, r)
	if !strings.Contains(w.Body.String(), `"correlationId":"the host's"`) {
		t.Errorf("body: %s", w.Body)
	}
}

func TestAWriteThatFailsLastIsNeitherAnsweredNorKept(t *testing.T) {
	c := withUnits(t)
	before := c.state()
	const body = `{"code":"LATE","labels":[{"locale":"en","label":"Late"}]}`
	must(c.super.Exec(t.Context(), `ALTER TABLE acuan.journal ADD CONSTRAINT fails CHECK (false) NOT VALID`))(t)
	c.key("k").post(units+"/codes", body).refused(500, "INTERNAL_ERROR")
	c.get(units + "/codes/LATE").notFound()
	if after := c.state(); after != before {
		t.Errorf("the database went from %v to %v", before, after)
	}
	must(c.super.Exec(t.Context(), `ALTER TABLE acuan.journal DROP CONSTRAINT fails`))(t)
	c.key("k").post(units+"/codes", body).ok().hasHeader("Idempotent-Replayed", "")
}
