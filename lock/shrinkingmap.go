package lock

import (
	"maps"
	"slices"
)

// shrinkingMap is a map that gives its memory back after a burst of names,
// which Go's own never does. The zero value is empty.
type shrinkingMap[K comparable, V any] struct {
	items map[K]V
	peak  int
}

func (m *shrinkingMap[K, V]) get(key K) V { return m.items[key] }

func (m *shrinkingMap[K, V]) put(key K, value V) {
	if m.items == nil {
		m.items = map[K]V{}
	}
	m.items[key] = value
	m.peak = max(m.peak, len(m.items))
}

func (m *shrinkingMap[K, V]) delete(key K) {
	delete(m.items, key)
	m.shrink()
}

func (m *shrinkingMap[K, V]) deleteFunc(drop func(K, V) bool) {
	maps.DeleteFunc(m.items, drop)
	m.shrink()
}

func (m *shrinkingMap[K, V]) shrink() {
	if m.peak > 1024 && len(m.items) < m.peak/4 {
		m.items = maps.Collect(maps.All(m.items))
		m.peak = len(m.items)
	}
}

// values returns a copy, so the caller may change the map as it goes.
func (m *shrinkingMap[K, V]) values() []V { return slices.Collect(maps.Values(m.items)) }
