//go:build deploy && unix

package deploytest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codePattern    = regexp.MustCompile("(?s)```.*?```")
	inlinePattern  = regexp.MustCompile("`[^`]*`")
	linkPattern    = regexp.MustCompile(`\]\(([^):\s]+)\)`) // a link to another site has a colon
	headingPattern = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors   = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadToAFileAndAHeading(t *testing.T) {
	pages, err := filepath.Glob(inCheckout(t, "docs/*.md"))
	must(t, err)
	for _, page := range append(pages, inCheckout(t, "README.md"), inCheckout(t, "CHANGELOG.md")) {
		text := inlinePattern.ReplaceAllString(prose(t, page), "")
		for _, link := range linkPattern.FindAllStringSubmatch(text, -1) {
			path, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), link[1])
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, which has no such heading", filepath.Base(page), link[1])
			}
		}
	}
}

// prose returns a page without its code blocks.
func prose(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return codePattern.ReplaceAllString(string(text), "")
}

// anchorsOf returns the names that GitHub gives to a page's headings.
func anchorsOf(t *testing.T, path string) (anchors []string) {
	t.Helper()
	for _, heading := range headingPattern.FindAllStringSubmatch(prose(t, path), -1) {
		words := notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
