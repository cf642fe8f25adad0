package recipes

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/labstack/echo/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/sqlstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/pglock"
)

func TestThePageShowsThisCode(t *testing.T) {
	page, err := os.ReadFile("../../docs/recipes.md")
	check(t, err)
	files, err := filepath.Glob("*.go")
	check(t, err)
	var sources []string
	for _, name := range append(files, "gingorm/main.go") {
		source, err := os.ReadFile(name)
		check(t, err)
		sources = append(sources, string(source))
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no code")
	}
	for _, block := range blocks {
		if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, block[1]) }) {
			t.Errorf("no file has this code:\n%s", block[1])
		}
	}
}

// A payment of 0 breaks the table's rule.
func testPayments(t *testing.T, h http.Handler) {
	send := serve(t, h)
	if got := send(http.MethodPost, "/payments", "k", `{"amount":0}`); got.status != http.StatusInternalServerError {
		t.Errorf("a payment that cannot be saved got %+v", got)
	}
	send.wantOnce(t, "/payments", "k", `{"amount":5}`, http.StatusCreated)
}

func TestEcho(t *testing.T) {
	pool, e := newDatabase(t), echo.New()
	echoRoutes(e, newEngine(t, newStore(t, pool)))
	testPayments(t, e)
	wantRows(t, pool, "payments", 1)
}

func TestChiWithSqlc(t *testing.T) {
	pool, router := newDatabase(t), chi.NewRouter()
	db, err := sql.Open("pgx", pgtest.URL(pool))
	check(t, err)
	defer db.Close()
	store, err := sqlstore.New(db, sqlstore.Config{})
	check(t, err)
	defer store.Close()
	chiRoutes(router, newEngine(t, store), New(db))
	testPayments(t, router)
	wantRows(t, pool, "payments", 1)
}

func TestForm(t *testing.T) {
	pool, mux := newDatabase(t), http.NewServeMux()
	check(t, formRoutes(mux, newStore(t, pool), idempotency.SingleCaller))
	send := serve(t, mux)
	key := regexp.MustCompile(`donate_[^"]+`).FindString(send(http.MethodGet, "/donate", "", "").body)
	if got := send(http.MethodPost, "/donate", "", "key="+key+"&amount=much"); got.status != http.StatusUnprocessableEntity {
		t.Errorf("a bad amount got %+v", got)
	}
	send.wantOnce(t, "/donate", "", "key="+key+"&amount=5", http.StatusSeeOther)
	wantRows(t, pool, "payments", 1)
}

func TestDeclinedPayment(t *testing.T) {
	pool := newDatabase(t)
	var calls atomic.Int64
	bank := func(_ context.Context, reference string) (bool, error) {
		calls.Add(1)
		if strings.HasSuffix(reference, "silent") {
			return false, errors.New("no answer")
		}
		return strings.HasSuffix(reference, "approved"), nil
	}
	send := serve(t, newEngine(t, newStore(t, pool)).Require(chargeCard(bank, idempotency.SingleCaller)))
	send.wantOnce(t, "/", "approved", "", http.StatusCreated)
	send.wantOnce(t, "/", "declined", "", http.StatusPaymentRequired)
	send.wantOnce(t, "/", "silent", "", http.StatusGatewayTimeout)
	wantRows(t, pool, "attempts", 2)
	if calls.Load() != 3 {
		t.Errorf("the bank was called %d times for 3 keys", calls.Load())
	}
}

func TestJobRunsOnceADay(t *testing.T) {
	pool, today := newDatabase(t), time.Now()
	var nodes sync.WaitGroup
	for range 4 {
		engine := newEngine(t, newStore(t, pool))
		nodes.Go(func() {
			if err := errors.Join(billOnce(t.Context(), engine, today), billOnce(t.Context(), engine, today.Add(24*time.Hour))); err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	wantRows(t, pool, "payments", 2)
}

func TestLeaderIsFollowedByAnother(t *testing.T) {
	pool := newDatabase(t)
	type term struct {
		fence  int64
		resign context.CancelFunc
	}
	terms := make(chan term, 2)
	var leaders atomic.Int64
	var nodes sync.WaitGroup
	defer nodes.Wait()
	for range 2 {
		store, err := pglock.New(pool, pglock.Config{})
		check(t, err)
		t.Cleanup(store.Close)
		locker, err := lock.New(store, lock.Config{})
		check(t, err)
		t.Cleanup(func() { check(t, locker.Close()) })
		ctx, resign := context.WithCancel(t.Context())
		defer resign()
		nodes.Go(func() {
			lead(ctx, locker, func(ctx context.Context, fence int64) error {
				defer leaders.Add(-1)
				if leaders.Add(1) > 1 {
					t.Error("two nodes lead at once")
				}
				terms <- term{fence, resign}
				<-ctx.Done()
				return nil
			})
		})
	}
	first := <-terms
	time.Sleep(100 * time.Millisecond) // time for the other to lead too, if it could
	first.resign()
	if second := <-terms; second.fence <= first.fence {
		t.Errorf("the fences are %d and then %d, want them to rise", first.fence, second.fence)
	}
}
