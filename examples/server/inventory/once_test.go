package inventory

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/pglock"
)

func TestProtectedActionsNeedAKey(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const header = `{"stock_inbound":{"stock_inbound_id":"` + idB + `",`
	const item = `{"item_product_id":"` + idA + `","qty_received":1}`
	for _, c := range []struct {
		path, body string
		status     int
	}{
		{"item-product/create", `{"item_product_id":"` + idA + `","product_code":"P","product_name":"P"}`, 201},
		{"item-product/adjust", adjustBy(idA, "3"), 200},
		{"stock-inbound/create-composite", header + `"inbound_number":"I","stock_inbound_item":[` + item + `]}}`, 201},
		{"stock-inbound/update-composite", header + `"stock_inbound_item":{"insert":[` + item + `]}}}`, 200},
	} {
		key := "Idempotency-Key: " + c.path
		r.post(c.path, c.body, "Idempotency-Key: ").is(400, "success=false", "error=Missing Idempotency-Key")
		r.post(c.path, c.body, "Idempotency-Key: "+strings.Repeat("k", 256)).is(400, "error=Invalid Idempotency-Key")
		r.post(c.path, `{"typo":1}`, key).is(400) // a failure frees the key
		first := r.post(c.path, c.body, key).is(c.status).hasHeader("Idempotent-Replayed", "")
		r.post(c.path, c.body, key).replays(first)
		r.post(c.path, `{"other":1}`, key).is(422, "error=Idempotency-Key conflict", "message=This Idempotency-Key has been used with a different request body")
	}
	r.product(idA).is(200, "data/0/stock=3")
	r.post("stock-inbound/read", ``).is(200, "count=1", "data/0/total_items=2")
}

func TestDuplicatesAtOnceOnAPoolOfOneConnection(t *testing.T) {
	t.Parallel()
	pool := pgtest.Connect(t, pgtest.URL(pgtest.New(t, Migrate, pgstore.Migrate, pglock.Migrate))+"&pool_max_conns=1&default_query_exec_mode=exec")
	store := must(pglock.New(pool, pglock.Config{}))(t)
	t.Cleanup(func() { store.Close() })
	r := rigOn(t, pool, func(c *Config) { c.Locker = newLocker(t, store) })
	r.addProduct(idA, 0)
	var clients sync.WaitGroup
	var executed atomic.Int32
	for i := range 40 {
		clients.Go(func() {
			if r.post("item-product/adjust", adjustBy(idA, "1"), fmt.Sprint("Idempotency-Key: ", i/4)).is(200).Header.Get("Idempotent-Replayed") == "" {
				executed.Add(1)
			}
		})
	}
	clients.Wait()
	r.product(idA).is(200, "data/0/stock=10")
	if executed.Load() != 10 {
		t.Errorf("%d answers were not replays, want 10", executed.Load())
	}
}

func rejecting(c *Config) { c.LockWait = 0 }

// hold takes a record's lock as a request of the demo's tenant would.
func (r *rig) hold(t *table, id string) *lock.Lease {
	return must(r.Locker.Acquire(r.t.Context(), lock.Request{Namespace: namespace("record", &request{tenant: demoCaller.TenantID}), Keys: []string{t.lockKey(id)}}))(r.t)
}

func TestBusyRecord(t *testing.T) {
	t.Parallel()
	for _, wait := range []time.Duration{0, 10 * time.Millisecond} {
		r := newRig(t, func(c *Config) { c.LockWait = wait })
		r.addProduct(idA, 1)
		first := r.post("item-product/adjust", adjustBy(idA, "1"), "Idempotency-Key: done").is(200)
		lease := r.hold(products, idA)
		r.hold(inbounds, idA)
		for _, id := range []string{idA, strings.ToUpper(idA), strings.ReplaceAll(idA, "-", ""), "{" + idA + "}"} {
			for path, body := range map[string]string{
				"item-product/adjust":            adjustBy(id, "1"),
				"item-product/update":            `{"item_product_id":"` + id + `","stock":7}`,
				"item-product/delete":            `{"where":[{"key":"item_product_id","value":"` + id + `"}]}`,
				"stock-inbound/update-composite": `{"stock_inbound":{"stock_inbound_id":"` + id + `"}}`,
			} {
				r.post(path, body, "Idempotency-Key: busy").is(409, "error=Record is busy").hasHeader("Retry-After", "1")
			}
		}
		r.post("item-product/adjust", adjustBy(idA, "1"), "Idempotency-Key: done").replays(first)
		r.post("item-product/adjust", adjustBy(idA, "1"), as("other/editor")).is(404)
		r.product(idA).is(200, "data/0/stock=2")
		if err := lease.Release(); err != nil {
			t.Fatal(err)
		}
		r.post("item-product/adjust", adjustBy(idA, "1"), "Idempotency-Key: busy").is(200, "data/stock=3")
	}
}

func TestDuplicateOfARunningRequestWaitsForItsReplay(t *testing.T) {
	t.Parallel()
	refused := make(chan struct{}, 2)
	r := newRig(t, rejecting, func(c *Config) {
		c.Locker = must(lock.New(lock.NewMemoryStore(), lock.Config{Observe: func(e lock.Event) {
			if e.Outcome == lock.NotAcquired {
				refused <- struct{}{}
			}
		}}))(t)
	})
	defer r.Locker.Close()
	r.addProduct(idA, 0)
	blocker := must(r.Pool.Begin(t.Context()))(t)
	defer blocker.Rollback(t.Context())
	must(blocker.Exec(t.Context(), `SELECT FROM mini_inventory.item_product FOR UPDATE`))(t)

	var first, duplicate answer
	var clients sync.WaitGroup
	clients.Go(func() { first = r.post("item-product/adjust", adjustBy(idA, "1"), "Idempotency-Key: k") })
	for waiting := false; !waiting; time.Sleep(time.Millisecond) {
		err := r.Pool.QueryRow(t.Context(), `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&waiting)
		if err != nil {
			t.Fatal(err)
		}
	}
	clients.Go(func() { duplicate = r.post("item-product/adjust", adjustBy(idA, "1"), "Idempotency-Key: k") })
	<-refused // so the record lock is held inside the transaction
	_ = blocker.Rollback(t.Context())
	clients.Wait()
	duplicate.replays(first.is(200, "data/stock=1"))
}

func TestStoresThatAreDown(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t, Migrate, pgstore.Migrate, pglock.Migrate)
	toLocks, toRows := relay.New(t, pgtest.Addr(database)), relay.New(t, pgtest.Addr(database))
	store := must(pglock.New(pgtest.Connect(t, pgtest.URLVia(database, toLocks.Addr())), pglock.Config{}))(t)
	t.Cleanup(func() { store.Close() })
	r := rigOn(t, pgtest.Connect(t, pgtest.URLVia(database, toRows.Addr())), func(c *Config) { c.Locker = newLocker(t, store) })
	r.addProduct(idA, 0)
	first := r.post("item-product/adjust", adjustBy(idA, "1"), "Idempotency-Key: done").is(200)

	toLocks.Refuse()
	r.post("item-product/adjust", adjustBy(idA, "1")).is(503).hasHeader("Retry-After", "1")
	r.post("item-product/update", `{"item_product_id":"`+idA+`","stock":7}`).is(503).hasHeader("Retry-After", "1")
	r.post("lock/acquire", locking(`"ttl":5,"owner":"ana"`, "a")).is(503).hasHeader("Retry-After", "1")
	r.post("item-product/adjust", adjustBy(idA, "1"), "Idempotency-Key: done").replays(first)
	r.product(idA).is(200, "data/0/stock=1")

	toRows.Refuse()
	for range 3 { // a connection that was cut, then none to be had
		r.product(idA).is(503).hasHeader("Retry-After", "1")
		r.post("supplier/create", `{"supplier_code":"S","supplier_name":"S"}`).is(503).hasHeader("Retry-After", "1")
	}
}
