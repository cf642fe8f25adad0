package cli_test

import (
	"runtime"
	"testing"

	"github.com/acuan/acuan/server/cli"
)

func TestVersionNeedsNoDatabase(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, app: cli.App{Name: "shop"}, flags: []string{"--database-url", "not a URL"}}
	contains(t, sh.ok("version"), "shop  (devel)", runtime.Version())
	if got := decode[struct{ Version, Go string }](t, sh.ok("version", "--json")); got.Version != "(devel)" || got.Go != runtime.Version() {
		t.Errorf("as JSON it is %+v", got)
	}
}
