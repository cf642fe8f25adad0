package resolve

import (
	"bytes"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/locales"
)

// The ranks of a match, the best first. Cursors hold them, so the numbers must not change.
const (
	rankExact  = 0 // the code or the label is the text
	rankPrefix = 1 // it begins with the text, spaces and punctuation aside
	rankWords  = 2 // the two have all its words between them
	noMatch    = -1
)

// searchText is what a search reads of one code. Both forms are
// "\x00code\x00label\x00", so that "is" and "begins with" are plain substrings too.
type searchText struct {
	folded []byte
	bare   []byte // without spaces and punctuation
}

// add appends the text of one more code.
func (t *searchText) add(v *layer.View, m layer.Match) {
	start := len(t.folded)
	t.folded = locales.AppendFolded(append(t.folded, 0), m.Main().Code)
	t.folded = locales.AppendFolded(append(t.folded, 0), v.Label(m).Label)
	t.folded = append(t.folded, 0)
	t.bare = appendBare(t.bare, t.folded[start:])
}

// has reports whether a bare word is in the text. One that runs across a space has to
// begin where a word does: "kotalama" is in "Kota Lama", and "ala" is not.
func (t searchText) has(word []byte) bool {
	if !bytes.Contains(t.bare, word) {
		return false
	}
	if bytes.Contains(t.folded, word) {
		return true
	}
	rest := t.bare
	for part := range bytes.FieldsFuncSeq(t.folded, isSeparator) {
		// A part that holds a \x00 holds the start of the code or the label.
		for i := range part {
			startsWord := i == 0 || part[i-1] == 0
			if startsWord && bytes.HasPrefix(rest[i:], word) {
				return true
			}
		}
		rest = rest[len(part):]
	}
	var bare []byte
	for spaced := range bytes.FieldsSeq(t.folded) {
		bare = appendBare(bare[:0], spaced)
		if bytes.Contains(bare, word) {
			return true
		}
	}
	return false
}

// searchWords is a search's text, ready to be compared.
type searchWords struct {
	exact  []byte   // in folded text, for rankExact
	prefix []byte   // in bare text, for rankPrefix
	words  [][]byte // bare
}

func parseWords(text string) searchWords {
	folded := locales.AppendFolded(nil, text)
	q := searchWords{exact: slices.Concat([]byte{0}, folded, []byte{0}), prefix: appendBare([]byte{0}, folded)}
	// Other punctuation stays within a word, which keeps "A01.0" from finding every "A01".
	endsWord := func(r rune) bool { return r == ' ' || r == ',' || r == ';' || r == '、' }
	for word := range bytes.FieldsFuncSeq(folded, endsWord) {
		if bare := appendBare(nil, word); len(bare) > 0 {
			q.words = append(q.words, bare)
		}
	}
	slices.SortFunc(q.words, bytes.Compare)
	q.words = slices.CompactFunc(q.words, bytes.Equal)
	return q
}

// rank says how well a code's text matches.
func (q searchWords) rank(t searchText) int64 {
	if len(q.words) == 0 {
		return q.rankAsTyped(t)
	}
	switch {
	case bytes.Contains(t.folded, q.exact):
		return rankExact
	case bytes.Contains(t.bare, q.prefix):
		return rankPrefix
	case slices.ContainsFunc(q.words, func(word []byte) bool { return !t.has(word) }):
		return noMatch
	}
	return rankWords
}

// rankAsTyped is rank for a text without words: "%" finds itself, and nothing finds everything.
func (q searchWords) rankAsTyped(t searchText) int64 {
	typed := bytes.Trim(q.exact, "\x00")
	switch {
	case len(typed) > 0 && bytes.Contains(t.folded, q.exact):
		return rankExact
	case bytes.Contains(t.folded, typed):
		return rankWords
	}
	return noMatch
}

// needles returns what the bare text of every code of a rank holds, or nothing if no code can have the rank.
func (q searchWords) needles(rank int64) [][]byte {
	switch {
	case rank == rankExact && len(q.exact) > 2:
		return [][]byte{append(slices.Clip(q.prefix), 0)}
	case rank == rankPrefix && len(q.words) > 0:
		return [][]byte{q.prefix}
	case rank == rankWords && len(q.words) > 0:
		return q.words
	case rank == rankWords:
		return [][]byte{{0}}
	}
	return nil
}
