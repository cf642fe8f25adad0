package proctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const examplePackage = "github.com/acuan/acuan/examples/server"

// builtFolders holds the name of each folder that has a built program.
var builtFolders sync.Map

var buildExample = sync.OnceValues(func() (string, error) {
	// It is built in its own module, since the benchmarks' lacks some of its dependencies.
	dir, err := exec.Command("go", "list", "-find", "-f", "{{.Dir}}", examplePackage).Output()
	if err != nil {
		return "", fmt.Errorf("find %s: %w", examplePackage, err)
	}
	return build(strings.TrimSpace(string(dir)), ".")
})

// Example is the example server.
func Example(tb testing.TB) Program {
	tb.Helper()
	binary, err := buildExample()
	must(tb, err)
	return Program{Path: binary}
}

// Build builds a package or a file against the module that dir is in.
func Build(tb testing.TB, dir, target string) Program {
	tb.Helper()
	binary, err := build(dir, target)
	must(tb, err)
	return Program{Path: binary}
}

func build(dir, target string) (string, error) {
	folder, err := os.MkdirTemp("", "acuan-proctest-")
	if err != nil {
		return "", err
	}
	builtFolders.Store(folder, true)
	// The embedded database runs as another user when the tests run as root.
	if err := os.Chmod(folder, 0o755); err != nil {
		return "", err
	}
	binary := filepath.Join(folder, "server")
	out, err := exec.Command("go", "-C", dir, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, target).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build %s in %s: %w\n%s", target, dir, err, out)
	}
	return binary, nil
}

// Cleanup removes the built programs. Call it from TestMain, after the tests.
func Cleanup() {
	for folder := range builtFolders.Range {
		_ = os.RemoveAll(folder.(string))
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
