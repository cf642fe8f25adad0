package layer

import (
	"strings"
	"testing"
)

// The hash is forced, since codes that share one are too rare to come by chance.
func TestIndexTellsApartCodesWithOneHash(t *testing.T) {
	t.Parallel()
	for length := 1; length < 2*len(head{}.code); length++ {
		code := strings.Repeat("a", length)
		table := newTable([]Row{BlankRow(code)})
		for _, asked := range []string{code, code[1:], code + "a", code + "\x00", code[1:] + "b"} {
			if found := table.byCode.find(table.Rows, asked, HashOf(code)) != nil; found != (asked == code) {
				t.Errorf("%q asked for as %q: found is %t", code, asked, found)
			}
		}
	}
}
