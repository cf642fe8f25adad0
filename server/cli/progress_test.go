package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyLongWorkShowsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		quick := startProgress(&out, "Glancing")
		time.Sleep(900 * time.Millisecond)
		quick.stop()

		long := startProgress(&out, "Reading")
		time.Sleep(1500 * time.Millisecond)
		long.set("Checking")
		time.Sleep(2 * time.Second)
		long.stop()
		if want := "Reading ... 1s\nChecking ... 3s\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	})
}
