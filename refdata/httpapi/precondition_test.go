package httpapi

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
)

func TestIfMatchGuardsAllThatCanBeChanged(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	c.createCode("unit", "KG", "Kilogram")
	c.createCode("unit", "G", "Gram")
	for _, each := range []struct{ method, path, first, second string }{
		{"PATCH", "/value-sets/unit", `{"name":"Units"}`, `{"name":"Measures"}`},
		{"PATCH", "/value-sets/unit/codes/KG", `{"sortOrder":1}`, `{"sortOrder":2}`},
		{"PATCH", c.override("unit", "G", "Grammes"), `{"sortOrder":1}`, `{"sortOrder":2}`},
		{"PUT", "/value-sets/unit/selection", `{"codes":["KG"]}`, `{"codes":["G"]}`},
	} {
		old := c.get(each.path).ok().Header().Get("ETag")
		guarded := c.key(each.path).with("If-Match", old)
		current := guarded.do(each.method, each.path, each.first).ok().Header().Get("ETag")
		if old == "" || current == old {
			t.Fatalf("%s: the ETag went from %q to %q", each.path, old, current)
		}
		c.get(each.path).hasHeader("ETag", current)
		guarded.do(each.method, each.path, each.first).ok().hasHeader("Idempotent-Replayed", "true").hasHeader("ETag", current)

		before := c.state()
		for _, stale := range []string{old, `"garbled"`, "7"} {
			c.with("If-Match", stale).do(each.method, each.path, each.second).refused(412, "PRECONDITION_FAILED").hasHeader("ETag", "")
		}
		c.with("If-Match", old).delete(each.path).refused(412, "PRECONDITION_FAILED")
		if c.state() != before {
			t.Errorf("%s: a request with a stale ETag wrote", each.path)
		}
		c.with("If-Match", old+", "+current).do(each.method, each.path, each.second).ok()
		c.with("If-Match", "*").do(each.method, each.path, each.first).ok()
	}
	c.with("If-Match", `"1"`).patch("/value-sets/unit/codes/LB", `{}`).notFound()
}

func TestMergePatchMergesObjects(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	const metadata = `"metadata":{"big":9007199254740993,"list":[1,2],"nested":{"a":1,"b":2},"x":1,"z":3}`
	c.createCode("unit", "KG", "Kilogram", metadata)
	own := "/tenant-codes/" + c.post("/tenant-codes", entry("BOX", "Box", `"valueSet":"unit"`, metadata)).ok().at("data.tenantCode.id")
	merging := c.with("Content-Type", "application/merge-patch+json; charset=utf-8")
	for path, field := range map[string]string{"/value-sets/unit/codes/KG": "data.code.metadata", own: "data.tenantCode.metadata"} {
		merging.patch(path, `{"metadata":{"x":5,"z":null,"list":[null],"nested":{"a":null},"new":{"gone":null}}}`).ok().
			has(field, `{"big":9007199254740993,"list":[null],"nested":{"b":2},"new":{},"x":5}`)
		merging.patch(path, `{"metadata":{"x":1,"x":2}}`).invalid()
		c.patch(path, `{"metadata":{"x":5}}`).ok().has(field, `{"x":5}`)
		merging.patch(path, `{"metadata":null}`).ok().has(field, `{}`)
	}
}

func TestConcurrentMergePatchesAllCount(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	c.createCode("unit", "KG", "Kilogram")
	const writers = 12
	var running sync.WaitGroup
	for i := range writers {
		running.Go(func() {
			c.with("Content-Type", mergePatchType).patch("/value-sets/unit/codes/KG", fmt.Sprintf(`{"metadata":{"k%d":%d}}`, i, i))
		})
	}
	running.Wait()
	code := c.get("/value-sets/unit/codes/KG")
	for i := range writers {
		code.has(fmt.Sprintf("data.code.metadata.k%d", i), strconv.Itoa(i))
	}
}
