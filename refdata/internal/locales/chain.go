package locales

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/memo"
)

// Canonical returns a BCP 47 tag as it is stored: "deu" and "DE" are "de".
func Canonical(tag string) (string, error) {
	chain, err := Chain(tag)
	if err != nil {
		return "", err
	}
	return chain[0], nil
}

// Chain lists where to look for a label, the canonical tag first:
// zh-TW, zh-Hant, zh.
var Chain = memo.Func(4096, func(text string) ([]string, error) {
	tag, err := language.Parse(text[:min(len(text), limits.Locale)])
	if err != nil || len(text) > limits.Locale || tag.IsRoot() {
		return nil, fmt.Errorf("%.40q is not a BCP 47 language tag such as en or id-ID", text)
	}
	var chain []string
	add := func(locale string) {
		if !slices.Contains(chain, locale) {
			chain = append(chain, locale)
		}
	}
	base := tag.String()
	for cut := strings.LastIndexByte(base, '-'); cut > 0; cut = strings.LastIndexByte(base, '-') {
		add(base)
		base = base[:cut]
	}
	for parent := tag.Parent(); !parent.IsRoot() && parent.String() != base; parent = parent.Parent() {
		add(parent.String())
	}
	if script, _ := tag.Script(); len(chain) > 0 {
		add(base + "-" + script.String())
	}
	add(base)
	return chain, nil
})
