package cache

import (
	"context"
	"testing"

	"github.com/acuan/acuan/refdata/internal/layer"
)

var (
	first  = layer.Stamp{Version: 1, Written: 100}
	second = layer.Stamp{Version: 2, Written: 200}
	acme   = layer.Key{Set: "things", Tenant: "acme"}
)

// fill makes sure that a key has its tenant as its value, with the first stamp.
func fill(t *testing.T, c *slots[string], key layer.Key, during func()) {
	t.Helper()
	_, err := c.get(t.Context(), key, atLeast(0), func(context.Context, *loaded[string]) (loaded[string], error) {
		during()
		return loaded[string]{value: key.Tenant, stamp: first, bytes: 1}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAShortcutNeverOutlivesAMark(t *testing.T) {
	t.Parallel()
	globex := layer.Key{Set: "things", Tenant: "globex"}
	const sharedHash = 7
	for name, outdate := range map[string]func(*slots[string]){
		"marked": func(c *slots[string]) { c.markStale(acme, second) },
		"evicted, then marked": func(c *slots[string]) {
			c.bounded.Invalidate(acme)
			c.markStale(acme, second)
		},
		"its number given out again": func(c *slots[string]) { c.markStale(acme, layer.Stamp{Version: 1, Written: 300}) },
	} {
		c := newSlots[string](1 << 20)
		for _, key := range []layer.Key{acme, globex, acme} {
			fill(t, c, key, func() {})
			if l := c.fresh(key, sharedHash); l == nil || l.value != key.Tenant {
				t.Fatalf("%s: %v gave %v", name, key, l)
			}
		}
		outdate(c)
		if c.fresh(acme, sharedHash) != nil {
			t.Errorf("%s: the old value is still given", name)
		}
	}
}

func TestAMarkDuringALoadCountsOnlyIfTheLoadMissedIt(t *testing.T) {
	t.Parallel()
	for mark, wantFresh := range map[layer.Stamp]bool{first: true, second: false} {
		c := newSlots[string](1 << 20)
		fill(t, c, acme, func() { c.markStale(acme, mark) })
		if fresh := c.fresh(acme, 0) != nil; fresh != wantFresh {
			t.Errorf("after the mark %v: fresh is %t", mark, fresh)
		}
	}
}
