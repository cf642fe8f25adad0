package locales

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
	"ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe", "−", "-",
)

// AppendFolded appends text without its case, accents, kind of apostrophe, repeated
// spaces and invisible characters, such as soft hyphens. The result has no control characters.
func AppendFolded(dst []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == '`' }) {
		// Twice, since decomposing both hides (´) and uncovers (ǿ) such letters.
		text = plainLetters.Replace(cases.Fold().String(norm.NFKD.String(plainLetters.Replace(text))))
	}
	start := len(dst)
	gap := false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r) || unicode.IsControl(r):
			gap = len(dst) > start
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Cf):
		default:
			if gap {
				dst = append(dst, ' ')
				gap = false
			}
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
	}
	return dst
}
