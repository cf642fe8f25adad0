package resolve

import (
	"unicode"
	"unicode/utf8"
)

// isSeparator reports whether a search looks past a character of folded text.
func isSeparator(r rune) bool { return r == ' ' || unicode.IsPunct(r) }

// appendBare appends folded text without its spaces and punctuation.
func appendBare(dst, folded []byte) []byte {
	for _, r := range string(folded) {
		if !isSeparator(r) {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}
