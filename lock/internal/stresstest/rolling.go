//go:build deploy

package stresstest

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/acuan/acuan/internal/testkit/proctest"
	"github.com/acuan/acuan/lock/internal/rig"
)

// hold is one line of a contender's output. The times are this machine's, in nanoseconds.
type hold struct {
	version           string
	fence, from, till int64
}

// RollingDeploy has processes of the last release and of today contend for one key in
// the store at url. No two may hold it at once, fences must rise, and none may starve.
func RollingDeploy(t *testing.T, url string) {
	programs := map[string]string{"released": buildContender(t, proctest.ReleasedSource(t)), "today": buildContender(t, moduleRoot(t))}
	versions := []string{"released", "today", "released", "today"}
	outputs := make([][]byte, len(versions))
	var contenders errgroup.Group
	for i, version := range versions {
		contenders.Go(func() (err error) {
			contender := exec.CommandContext(t.Context(), programs[version], url)
			contender.Stderr = t.Output()
			outputs[i], err = contender.Output()
			return err
		})
	}
	rig.Must(t, contenders.Wait())

	var holds []hold
	for i, output := range outputs {
		for lines := bufio.NewScanner(strings.NewReader(string(output))); lines.Scan(); {
			h := hold{version: versions[i]}
			_, err := fmt.Sscan(lines.Text(), &h.fence, &h.from, &h.till)
			rig.Must(t, err)
			holds = append(holds, h)
		}
	}
	slices.SortFunc(holds, func(a, b hold) int { return cmp.Compare(a.from, b.from) })
	changesOfVersion := 0
	for i := 1; i < len(holds); i++ {
		earlier, later := holds[i-1], holds[i]
		if later.from < earlier.till || later.fence <= earlier.fence {
			t.Fatalf("%+v overlaps %+v, or has no higher fence", later, earlier)
		}
		if later.version != earlier.version {
			changesOfVersion++
		}
	}
	t.Logf("%d holds, %d changes of version", len(holds), changesOfVersion)
	if changesOfVersion < 20 {
		t.Fatal("the versions did not take turns")
	}
}

func moduleRoot(t *testing.T) string {
	goMod, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	rig.Must(t, err)
	return filepath.Dir(strings.TrimSpace(string(goMod)))
}

// buildContender builds today's contender with the library that is in source.
func buildContender(t *testing.T, source string) string {
	dir := t.TempDir()
	text, err := os.ReadFile(filepath.Join(moduleRoot(t), "lock", "internal", "stresstest", "testdata", "contender.go"))
	rig.Must(t, err)
	program, file := filepath.Join(dir, "contender"), filepath.Join(dir, "contender.go")
	rig.Must(t, os.WriteFile(file, text, 0o600))
	if output, err := exec.CommandContext(t.Context(), "go", "-C", source, "build", "-o", program, file).CombinedOutput(); err != nil {
		t.Fatalf("build the contender in %s: %v\n%s", source, err, output)
	}
	return program
}
