package main

import (
	"fmt"
	"os"
	"testing/fstest"
	"time"

	"github.com/acuan/acuan/internal/testkit/realdata"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

func init() {
	register("I1", releaseFromADate)
	register("I2", applyUnchanged)
}

// onColdNode times work on a node with nothing in memory, as the command line starts.
func (l lists) onColdNode(work func(cold lists)) float64 {
	cold := l.coldNode()
	defer cold.Close()
	return l.Seconds(func() error {
		work(cold)
		return nil
	})
}

func releaseFromADate(b *B) {
	older, err := os.ReadFile(realdata.Path(b, "idn-villages-v3.1.2.csv"))
	b.Must(err)
	newer, _ := villageFile(b)
	l := newLists(b)
	l.createSet("village")
	l.loadVillages("village", older)
	second := func(effective refdata.Date) func() float64 {
		return func() float64 {
			var committed refdata.ImportRef
			seconds := l.onColdNode(func(cold lists) { committed = cold.loadVillagesFrom(effective, "village", newer) })
			b.Must(errorOf(l.RollbackImport(b.Context(), listSteward, committed)))
			return seconds
		}
	}
	m := b.Medians(5, second(refdata.Date{}), second(refdata.Day(2025, time.April, 25)))
	b.Within("s for the second village file from a date, against a plain import", m[1], m[0], 1.5)
}

func applyUnchanged(b *B) {
	villages, _ := villageFile(b)
	folder := fstest.MapFS{
		"village.yaml": {Data: []byte("file: village.csv\nmapping: {code: code, label: {en: name}}\n")},
		"village.csv":  {Data: villages},
	}
	for n := range 99 {
		list := "code,label\n"
		for i := range 200 {
			list += fmt.Sprintf("C%d,Code %d of list %d\n", i, i, n)
		}
		folder[fmt.Sprintf("list%d.yaml", n)] = &fstest.MapFile{Data: fmt.Appendf(nil, "file: list%d.csv\n", n)}
		folder[fmt.Sprintf("list%d.csv", n)] = &fstest.MapFile{Data: []byte(list)}
	}
	apply := func(l lists) {
		b.Must(errorOf(listfile.Apply(b.Context(), l.Service, listSteward, folder, refdata.ApplyOptions{})))
	}
	l := newLists(b)
	apply(l)
	l.createSet("again")
	l.loadVillages("again", villages)
	m := b.Medians(5,
		func() float64 { return l.onColdNode(func(cold lists) { cold.loadVillages("again", villages) }) },
		func() float64 { return l.onColdNode(apply) })
	b.Within("s to apply 100 unchanged sets, against importing the villages again", m[1], m[0], 1)
}
