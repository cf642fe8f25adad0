// Package realdata finds the real code lists that tests and benchmarks read in
// place. They belong to their publishers and are not part of the repository.
package realdata

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of the named file, and fails the test if it is missing.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path, err := Find(name)
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// Find returns the absolute path of the named file in $ACUAN_REAL_DATA, by
// default ../shared/data beside the checkout that holds the working directory.
func Find(name string) (string, error) {
	dir := os.Getenv("ACUAN_REAL_DATA")
	if dir == "" {
		dir = filepath.Join(checkout(), "..", "shared", "data")
	}
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return "", fmt.Errorf("%w: set ACUAN_REAL_DATA to the folder that holds %s", err, name)
	}
	return path, nil
}

// checkout looks for this package rather than for go.mod, of which there are several.
func checkout() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testkit", "realdata")); err == nil {
			return dir
		}
	}
	return "."
}
