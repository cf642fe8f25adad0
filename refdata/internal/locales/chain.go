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
	chain, err := ChainOf(tag)
	if err != nil {
		return "", err
	}
	return chain.Tag, nil
}

// A Chain says where to look for a label in a locale: in Wider, then in the
// closest of its kin (see [Chain.Closer]), then in OtherScript.
type Chain struct {
	Tag string // in stored form
	// Wider has the tag and its parents that share its script: zh-TW, zh-Hant-TW, zh-Hant.
	Wider []string
	// OtherScript has the parents that do not: zh.
	OtherScript []string

	language string // as languageOf gives it
}

// ChainOf checks a tag and returns its chain.
var ChainOf = memo.Func(4096, func(text string) (*Chain, error) {
	tag, err := language.Parse(text[:min(len(text), limits.Locale)])
	if err != nil || len(text) > limits.Locale || tag.IsRoot() {
		return nil, fmt.Errorf("%.40q is not a BCP 47 language tag such as en or id-ID", text)
	}
	c := &Chain{Tag: tag.String(), language: languageOf(tag)}
	for _, parent := range parentsOf(tag) {
		list := &c.Wider
		if scriptOf(language.Make(parent)) != scriptOf(tag) {
			list = &c.OtherScript
		}
		if !slices.Contains(*list, parent) {
			*list = append(*list, parent)
		}
	}
	return c, nil
})

// parentsOf lists a tag and ever wider ones, with repeats.
func parentsOf(tag language.Tag) (parents []string) {
	name := tag.String()
	base, _, _ := strings.Cut(name, "-")
	if name == base {
		return []string{name}
	}
	_, _, region := tag.Raw()
	withScript := base + "-" + scriptOf(tag).String()
	withRegion := base + "-" + region.String()
	withBoth := withScript + "-" + region.String()
	for ; name != base; name = name[:strings.LastIndexByte(name, '-')] {
		parents = append(parents, name)
		if name == withRegion || name == withBoth { // two ways to write one locale
			parents = append(parents, withRegion, withBoth)
		}
	}
	for parent := tag.Parent(); !parent.IsRoot() && parent.String() != base; parent = parent.Parent() {
		parents = append(parents, parent.String())
	}
	return append(parents, withScript, base)
}

func scriptOf(tag language.Tag) language.Script {
	script, _ := tag.Script()
	return script
}

// Among names the chain by what it can find among some locales. Chains with one name choose the same labels there.
func (c *Chain) Among(present map[string]int) string {
	for locale := range present {
		if !slices.Contains(c.Wider, locale) && c.Closer(locale, "") {
			return "kin of " + c.Tag
		}
	}
	absent := func(locale string) bool { return present[locale] == 0 }
	return strings.Join(slices.DeleteFunc(slices.Concat(c.Wider, c.OtherScript), absent), " ")
}
