package locales

import (
	"strings"

	"golang.org/x/text/language"

	"github.com/acuan/acuan/refdata/internal/memo"
)

// Closer reports whether a locale is kin to the chain's, and closer to it than best, which
// may be empty. Kin are the same language in the same script: zh-TW for zh-Hant, pt-BR
// for pt, nb for no. Another language is none, even if its speakers are likely to know
// it, since a set has its own default for that.
func (c *Chain) Closer(locale, best string) bool {
	base, _, _ := strings.Cut(locale, "-")
	// Other names for a language have three letters, as cmn for zh, unless it is Norwegian.
	if len(base) == 2 && base != c.language && c.language != norwegian {
		return false
	}
	closer, _ := isCloser(contest{asked: c.Tag, locale: locale, best: best})
	return closer
}

type contest struct{ asked, locale, best string }

var isCloser = memo.Func(16384, func(c contest) (bool, error) {
	asked := language.Make(c.asked)
	locale := language.Make(c.locale)
	if languageOf(asked) != languageOf(locale) || language.Comprehends(asked, locale) < language.High {
		return false, nil
	}
	if c.best == "" {
		return true, nil
	}
	_, winner, _ := language.NewMatcher([]language.Tag{language.Make(c.best), locale}).Match(asked)
	return winner == 1, nil
})

const norwegian = "no"

// languageOf gives one name to all names of a language.
func languageOf(tag language.Tag) string {
	tag, _ = language.Macro.Canonicalize(tag) // a parsed tag cannot fail
	base, _, _ := tag.Raw()
	if name := base.String(); name != "nb" && name != "nn" {
		return name
	}
	return norwegian
}
