package refdata

import "testing"

func TestAShortcutNeverOutlivesAMark(t *testing.T) {
	t.Parallel()
	first, second := layerKey{"things", "acme"}, layerKey{"things", "globex"}
	const sharedHash = 7
	for name, outdate := range map[string]func(*slots[string]){
		"marked":               func(c *slots[string]) { c.markBelow(first, 2) },
		"evicted, then marked": func(c *slots[string]) { c.bounded.Invalidate(first); c.markBelow(first, 2) },
		"cleared":              (*slots[string]).clear,
	} {
		c := newSlots[string](1 << 20)
		for _, key := range []layerKey{first, second, first} {
			_, err := c.refresh(t.Context(), key, func(*reading[string]) (reading[string], error) {
				return reading[string]{value: key.tenant, version: 1, bytes: 1}, nil
			})
			if r := c.fresh(key, sharedHash); err != nil || r == nil || r.value != key.tenant {
				t.Fatalf("%s: %v gave %v, %v", name, key, r, err)
			}
		}
		if outdate(c); c.fresh(first, sharedHash) != nil {
			t.Errorf("%s: the old value is still given", name)
		}
	}
}
