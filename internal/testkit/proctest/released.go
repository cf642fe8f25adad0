package proctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// ReleasedCommit is the last release, whose data today's program must open.
const ReleasedCommit = "a9da3ea"

// The folder is kept between runs, so that Go's build cache serves it.
var unpackReleased = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "acuan-released-"+ReleasedCommit)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	draft, err := os.MkdirTemp(cache, "acuan-unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	const script = `git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2"`
	out, err := exec.Command("bash", "-o", "pipefail", "-c", script, "bash", ReleasedCommit, draft).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("read commit %s, which needs a clone with its history: %w\n%s", ReleasedCommit, err, out)
	}
	// Another test binary may have got there first.
	_ = os.Rename(draft, dir)
	_, err = os.Stat(dir)
	return dir, err
})

var buildReleased = sync.OnceValues(func() (string, error) {
	source, err := unpackReleased()
	if err != nil {
		return "", err
	}
	return build(source, "./examples/server")
})

// ReleasedSource returns a folder with the files of [ReleasedCommit], taken from git's history.
func ReleasedSource(tb testing.TB) string {
	tb.Helper()
	dir, err := unpackReleased()
	must(tb, err)
	return dir
}

// Released is the example server as it was at [ReleasedCommit].
func Released(tb testing.TB) Program {
	tb.Helper()
	binary, err := buildReleased()
	must(tb, err)
	return Program{Path: binary}
}
