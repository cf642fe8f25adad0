package resolve

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// plainLetters covers what Unicode does not split into a letter and a mark.
var plainLetters = strings.NewReplacer(
	"’", "'", "‘", "'", "ʼ", "'", "ʻ", "'", "ʹ", "'", "ʿ", "'", "ʾ", "'", "´", "'", "`", "'", "′", "'", "＇", "'",
	"ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe",
)

// appendFolded appends text without its case, accents, kind of apostrophe and
// repeated spaces. The result has no control characters.
func appendFolded(dst []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == '`' }) {
		// Twice, since decomposing both hides (´) and uncovers (ǿ) such letters.
		text = plainLetters.Replace(cases.Fold().String(norm.NFKD.String(plainLetters.Replace(text))))
	}
	start, gap := len(dst), false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r) || unicode.IsControl(r):
			gap = len(dst) > start
		case r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r):
		default:
			if gap {
				dst, gap = append(dst, ' '), false
			}
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
	}
	return dst
}
