package wire_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/internal/wire"
)

func ExampleMarshal() {
	text, err := wire.Marshal(struct {
		ID        uuid.UUID `json:"id"`
		Parent    string    `json:"parent"`
		ValidFrom time.Time `json:"validFrom"`
		ValidTo   time.Time `json:"validTo"`
		Labels    []string  `json:"labels"`
	}{})
	fmt.Println(string(text), err)
	// Output:
	// {"id":null,"parent":null,"validFrom":"0001-01-01T00:00:00.000Z","validTo":null,"labels":[]} <nil>
}

func TestAppendInstantFollowsTheLayout(t *testing.T) {
	jakarta := time.FixedZone("", 7*3600)
	for _, nanos := range []int{0, 999_999, 7_000_000, 120_000_000, 999_999_999} {
		for _, year := range []int{2, 1969, 2026, 9999} {
			at := time.Date(year, 1, 1, 3, 4, 5, nanos, jakarta)
			if got, want := string(wire.AppendInstant([]byte("x"), at)), `x"`+at.UTC().Format(wire.InstantLayout)+`"`; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}
