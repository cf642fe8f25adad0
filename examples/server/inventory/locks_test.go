package inventory

import (
	"fmt"
	"strings"
	"testing"
)

// locking is a body about the products with the given ids.
func locking(fields string, ids ...string) string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = `{"key":"item_product_id","value":"` + id + `"}`
	}
	return strings.Replace(`{"resource":"item-product","lock_keys":[`+strings.Join(keys, ",")+`],`+fields+`}`, ",}", "}", 1)
}

func TestResourceLocks(t *testing.T) {
	t.Parallel()
	r := newRig(t, rejecting)
	const byAna, byBudi = `"ttl":300,"owner":"ana"`, `"ttl":300,"owner":"budi"`
	token := r.post("lock/acquire", locking(byAna, idA, idB)).
		is(200, "data/resource=item-product", "data/ttl=300", "data/owner=ana", "data/acquired_at~Z", "data/locked_keys/1/value="+idB,
			"data/locked_keys/1/lock_key~"+idB, "message=absent", "timestamp=absent").get("data/lock_token")
	r.post("lock/acquire", locking(byBudi, idC, idB)).
		is(409, "error=Resource lock conflict", "data/conflicting_key/value="+idB, "data/locked_by=ana", "message=absent", "timestamp=absent").
		hasHeader("Retry-After", "1")
	r.post("lock/status", locking("", idA, idC), as("default/reader")).
		is(200, "data/keys/0/locked=true", "data/keys/0/owner=ana", "data/keys/1/locked=false", "data/keys/1/owner=null", "data/keys/1/ttl_remaining=null")

	r.addProduct(idA, 0)
	r.post("item-product/adjust", adjustBy(idA, "1")).is(200)

	others := r.post("lock/acquire", locking(byBudi, idA), as("other/editor")).is(200).get("data/lock_token")
	for _, foreign := range []string{others, "ana:nonsense:1"} {
		r.post("lock/release", locking(`"lock_token":"`+foreign+`"`, idA)).is(200, "data/released_keys=0", "data/total_keys=1")
	}
	r.post("lock/release", locking(`"lock_token":"`+token+`"`, idA), as("other/editor")).is(200, "data/released_keys=0")
	r.post("lock/release", locking(`"lock_token":"`+token+`"`, idA, idB, idC)).is(200, "data/released_keys=2", "data/total_keys=3")
	r.post("lock/acquire", locking(byBudi, idC, idB)).is(200)
}

func TestDifferentNamesAreDifferentLocks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, name := range [][3]string{{"a:b", "c", "d"}, {"a", "b:c", "d"}, {"a", "b", "c:d"}, {"a", "b", "c%3Ad"}, {"A", "b", "c:d"}} {
		r.post("lock/acquire", fmt.Sprintf(`{"resource":%q,"lock_keys":[{"key":%q,"value":%q}],"ttl":60,"owner":"o"}`, name[0], name[1], name[2])).is(200)
	}
	r.post("lock/acquire", locking(`"ttl":60,"owner":"o"`, "a"), as(strings.Repeat("t", 300)+"/editor")).is(200)
}

func TestBadLockRequestsLockNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const fields = `"ttl":5,"owner":"ana"`
	many := make([]string, 101)
	for i := range many {
		many[i] = fmt.Sprint(i)
	}
	for body, fact := range map[string]string{
		``:                        "errors/resource~required",
		locking(fields):           "errors/lock_keys~at least 1",
		locking(fields, many...):  "errors/lock_keys~at most 100",
		locking(fields, "0", ""):  "errors/lock_keys[1].value~required",
		locking(fields, "0", "0"): "errors/lock_keys~repeat",
		locking(fields, "0", strings.Repeat("x", 256)): "errors/lock_keys[1].value~255",
		locking(fields, "0", strings.Repeat("😀", 255)): "message~bytes long",
		locking(`"ttl":301,"owner":"ana"`, "0"):        "message~ttl exceeds maximum",
		locking(`"ttl":1e30,"owner":"ana"`, "0"):       "errors~ttl",
		locking(`"owner":"ana"`, "0"):                  "errors/ttl~at least 1",
		locking(`"ttl":5`, "0"):                        "errors/owner~required",
	} {
		r.post("lock/acquire", body).is(400, fact)
	}
	r.post("lock/release", locking("", "0")).is(400, "errors/lock_token~required")
	r.post("lock/acquire", locking(fields, many[:100]...)).is(200)
}
