package layer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/reftype"
)

// The values are of every length around that of a slot, and many begin with another.
func TestAttributeIndexFindsWhatAScanFinds(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	value := func() string { return strings.Repeat("a", random.IntN(24)) + fmt.Sprint(random.IntN(20)) }
	for _, size := range []int{0, 1, 2, 3, 50, 600} {
		rows := make([]Row, size)
		for i := range rows {
			rows[i] = BlankRow(fmt.Sprint(i))
			rows[i].SortOrder = random.Int32N(5)
			if i%7 != 6 {
				rows[i].Metadata = reftype.JSON(fmt.Sprintf(`{"a":[%q,%q]}`, value(), value()))
			}
		}
		table := newTable(rows)
		index, _ := table.IndexAttribute("a")
		asked := []string{"", "a", "\x00", "0\x00"}
		for range 300 {
			asked = append(asked, value())
		}
		for _, value := range asked {
			want := slices.DeleteFunc(slices.Clone(table.Order()), func(i int32) bool { return !HasValue(table.Rows[i].Metadata, "a", value) })
			if got := index.Rows(value); !slices.Equal(got, want) {
				t.Fatalf("among %d rows, %q is in %v, want %v", size, value, got, want)
			}
		}
	}
}
