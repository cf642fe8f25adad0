package layer

import (
	"bytes"
	"iter"
	"strings"

	"github.com/acuan/acuan/refdata/internal/locales"
)

// ChangeText is the folded code and labels of each change in a list, for searching them.
type ChangeText struct {
	texts []string
	// pairs has pairsIn of each text. It spares a search most of the texts: see row A1 of the benchmarks.
	pairs []uint64
}

// TextOf also returns the size in bytes.
func TextOf(changes []Change) (ChangeText, int) {
	const bytesEach = 32
	t := ChangeText{texts: make([]string, len(changes)), pairs: make([]uint64, len(changes))}
	size := bytesEach * len(changes)
	var text []byte
	for i, c := range changes {
		text = locales.AppendFolded(text[:0], c.Code())
		for _, row := range []*Row{c.Before, c.After} {
			if row != nil {
				text = row.appendFoldedLabels(text)
			}
		}
		t.texts[i] = string(text)
		t.pairs[i] = pairsIn(text)
		size += len(text)
	}
	return t, size
}

// appendFoldedLabels puts a 0 before each label. No folded text has one, so no match spans two.
func (r *Row) appendFoldedLabels(text []byte) []byte {
	for _, label := range r.Labels {
		text = locales.AppendFolded(append(text, 0), label.Label)
	}
	return text
}

// TextFilter accepts the rows whose code or label has a text in it. It is for one goroutine.
func TextFilter(text string) func(*Row) bool {
	wanted := locales.AppendFolded(nil, text)
	var folded []byte
	return func(r *Row) bool {
		if len(wanted) == 0 {
			return true
		}
		folded = r.appendFoldedLabels(locales.AppendFolded(folded[:0], r.Code))
		return bytes.Contains(folded, wanted)
	}
}

// pairsIn sets a bit for each two neighbouring bytes. A text has all the bits of any part of it.
func pairsIn(text []byte) (bits uint64) {
	for i := 1; i < len(text); i++ {
		bits |= 1 << ((uint(text[i-1])*11 + uint(text[i])) % 64)
	}
	return bits
}

// Containing yields the places of the changes that have a text.
func (t ChangeText) Containing(text string) iter.Seq[int] {
	folded := locales.AppendFolded(nil, text)
	wanted := string(folded)
	needed := pairsIn(folded)
	return func(yield func(int) bool) {
		for i, pairs := range t.pairs {
			if pairs&needed == needed && strings.Contains(t.texts[i], wanted) && !yield(i) {
				return
			}
		}
	}
}
