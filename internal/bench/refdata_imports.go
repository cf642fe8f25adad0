package main

import "fmt"

func init() { register("S4", importVillages) }

// importVillages starts each import on a node with nothing in memory, as the
// command line does.
func importVillages(b *B) {
	file, villages := villageFile(b)
	l := newLists(b)
	timed := func(key string) float64 {
		cold := l.coldNode()
		defer cold.Close()
		return b.Seconds(func() error {
			cold.loadVillages(key, file)
			return nil
		})
	}
	l.createSet("again")
	l.loadVillages("again", file)
	round := 0
	next := func() string {
		round++
		return fmt.Sprint("round", round)
	}
	m := b.Medians(5,
		func() float64 { return l.plainTable(next(), villages) },
		func() float64 {
			key := next()
			l.createSet(key)
			return timed(key)
		},
		func() float64 { return timed("again") })
	b.Within("s from file to commit, 83,762 codes, against COPY", m[1], m[0], 15)
	b.Within("s for the same file again, against COPY", m[2], m[0], 5)
}
