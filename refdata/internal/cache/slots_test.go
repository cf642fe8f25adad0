package cache

import (
	"testing"

	"github.com/acuan/acuan/refdata/internal/layer"
)

func TestAShortcutNeverOutlivesAMark(t *testing.T) {
	t.Parallel()
	first, second := layer.Key{Set: "things", Tenant: "acme"}, layer.Key{Set: "things", Tenant: "globex"}
	const sharedHash = 7
	for name, outdate := range map[string]func(*slots[string]){
		"marked":               func(c *slots[string]) { c.markBelow(first, 2) },
		"evicted, then marked": func(c *slots[string]) { c.bounded.Invalidate(first); c.markBelow(first, 2) },
		"cleared":              (*slots[string]).clear,
	} {
		c := newSlots[string](1 << 20)
		for _, key := range []layer.Key{first, second, first} {
			_, err := c.refresh(t.Context(), key, func(*reading[string]) (reading[string], error) {
				return reading[string]{value: key.Tenant, version: 1, bytes: 1}, nil
			})
			if r := c.fresh(key, sharedHash); err != nil || r == nil || r.value != key.Tenant {
				t.Fatalf("%s: %v gave %v, %v", name, key, r, err)
			}
		}
		if outdate(c); c.fresh(first, sharedHash) != nil {
			t.Errorf("%s: the old value is still given", name)
		}
	}
}
