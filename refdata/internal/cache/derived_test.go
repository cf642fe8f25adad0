package cache

import "testing"

func TestKeysThatShareAShortcutKeepTheirOwnValues(t *testing.T) {
	t.Parallel()
	c := New(nil, 1<<20)
	keys := []DerivedKey{{Kind: "k", Name: "a", Tenant: "b"}, {Kind: "k", Name: "b", Tenant: "a"}, {Kind: "j", Name: "a", Tenant: "b"}}
	for i, key := range keys {
		if key.hash() != keys[0].hash() {
			t.Fatalf("%v has a shortcut of its own", key)
		}
		Keep(c, key, i, 1)
	}
	for range 2 {
		for want, key := range keys {
			if got, ok := Kept[int](c, key); !ok || got != want {
				t.Errorf("%v gave %d, %t, want %d", key, got, ok, want)
			}
		}
	}
}

// Nobody tidies the cache of a static port.
func TestAShortcutKeepsNoEvictedValueAlive(t *testing.T) {
	t.Parallel()
	const room, size = 1 << 20, 1 << 16
	c := New(nil, 4*room)
	key := func(i int64) DerivedKey { return DerivedKey{Kind: "k", Number: i} }
	for i := range int64(200) {
		Keep(c, key(i), i, size)
		Kept[int64](c, key(i))
	}
	c.held.Load().derived.bounded.CleanUp()
	held := 0
	for i := range int64(200) {
		if _, ok := Kept[int64](c, key(i)); ok {
			held++
		}
	}
	if held == 0 || held > room/size {
		t.Errorf("%d values are held, want from 1 to %d", held, room/size)
	}
}
