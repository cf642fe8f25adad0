//go:build unix

package postgres

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// mirror answers every request with the status and a body that is no bundle.
func mirror(t *testing.T, status int) (url string, requests *atomic.Int32) {
	t.Helper()
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, "something else", status)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

// nothingInstalled returns the folder that downloads go to.
func nothingInstalled(t *testing.T) string {
	cache := openFolder(t)
	patterns, root := installPatterns, cacheRoot
	installPatterns = nil
	cacheRoot = func() (string, error) { return cache, nil }
	t.Cleanup(func() { installPatterns, cacheRoot = patterns, root })
	t.Setenv("PATH", "")
	t.Setenv("ACUAN_POSTGRES_BIN", "")
	return cache
}

// No test can make a bundle with the pinned checksum, so this one stands in for the fetcher.
func TestRunsTheDownloadWhenNothingIsInstalled(t *testing.T) {
	cache := nothingInstalled(t)
	t.Cleanup(func() { acquire = embeddedpostgres.DownloadProvider.Acquire })
	acquire = func(p embeddedpostgres.DownloadProvider, _ context.Context, _ embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
		must(t, os.MkdirAll(p.CacheDir, 0o700))
		dir, err := os.MkdirTemp(p.CacheDir, "bundle")
		must(t, err)
		must(t, os.Rename(fakeBinaries(t, dir, "18"), filepath.Join(dir, "bin")))
		return &embeddedpostgres.Installation{Dir: dir, Release: func() error { return nil }}, nil
	}
	a, err := serverAccount(home(t.TempDir()))
	must(t, err)
	for _, dataVersion := range []string{"", "18"} {
		bin, err := findBinaries(t.Context(), Config{Logger: silent}, a, dataVersion)
		must(t, err)
		if !strings.HasPrefix(bin, cache) {
			t.Errorf("got %s, want a folder in %s", bin, cache)
		}
	}
}

func TestRefusesABadDownloadAndSaysWhatToInstall(t *testing.T) {
	for want, status := range map[string]int{"SHA-256 mismatch": http.StatusOK, "HTTP 404": http.StatusNotFound} {
		nothingInstalled(t)
		url, _ := mirror(t, status)
		_, err := Start(t.Context(), Config{Dir: t.TempDir(), DownloadURL: url})
		wantError(t, err, want, "apt install postgresql", "DATABASE_URL")
	}
}

func fakeBinaries(t *testing.T, root, major string) string {
	must(t, os.Mkdir(filepath.Join(root, major), 0o755))
	for _, program := range []string{"postgres", "initdb"} {
		script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + major + ".1'\n"
		must(t, os.WriteFile(filepath.Join(root, major, program), []byte(script), 0o755))
	}
	return filepath.Join(root, major)
}

func TestChoosesAmongInstalledVersions(t *testing.T) {
	nothingInstalled(t)
	url, requests := mirror(t, http.StatusNotFound)
	root := t.TempDir()
	installPatterns = []string{filepath.Join(root, "*")}
	for _, major := range []string{"9", "15", "17"} {
		fakeBinaries(t, root, major)
	}
	for dataVersion, want := range map[string]string{"": "17", "15": "15"} {
		bin, err := findBinaries(t.Context(), Config{DownloadURL: url, Logger: silent}, account{}, dataVersion)
		if err != nil || filepath.Base(bin) != want {
			t.Errorf("for data of version %q got %s, %v, want version %s", dataVersion, bin, err, want)
		}
	}
	if requests.Load() > 0 {
		t.Error("downloaded although PostgreSQL is installed")
	}
}

func TestDataOfAnotherMajorVersionGetsAdvice(t *testing.T) {
	dir := t.TempDir()
	data := filepath.Join(dir, "postgres", "data")
	must(t, os.MkdirAll(data, 0o700))
	must(t, os.WriteFile(filepath.Join(data, "PG_VERSION"), []byte("99\n"), 0o600))
	_, err := Start(t.Context(), Config{Dir: dir})
	wantError(t, err, "written by PostgreSQL 99", "Install PostgreSQL 99", "pg_dump")
	if left, _ := os.ReadDir(data); len(left) != 1 {
		t.Errorf("the data folder now holds %v", left)
	}
}

func TestOldGlibcIsNamed(t *testing.T) {
	nothingInstalled(t)
	bundle := openFolder(t)
	must(t, os.Rename(fakeBinaries(t, bundle, "18"), filepath.Join(bundle, "bin")))
	loader := "#!/bin/sh\necho \"postgres: /lib/libc.so.6: version 'GLIBC_2.36' not found\" >&2\nexit 1\n"
	must(t, os.WriteFile(filepath.Join(bundle, "bin", "postgres"), []byte(loader), 0o755))
	t.Cleanup(func() { acquire = embeddedpostgres.DownloadProvider.Acquire })
	acquire = func(embeddedpostgres.DownloadProvider, context.Context, embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
		return &embeddedpostgres.Installation{Dir: bundle, Release: func() error { return nil }}, nil
	}
	_, err := Start(t.Context(), Config{Dir: t.TempDir()})
	wantError(t, err, "needs glibc 2.36", "apt install postgresql")
}

func TestUserWithoutANameIsToldSo(t *testing.T) {
	bin := fakeBinaries(t, openFolder(t), "18")
	initdb := "#!/bin/sh\necho 'initdb: could not look up effective user ID 54321: user does not exist' >&2\nexit 1\n"
	must(t, os.WriteFile(filepath.Join(bin, "initdb"), []byte(initdb), 0o755))
	_, err := Start(t.Context(), Config{Dir: t.TempDir(), BinDir: bin})
	wantError(t, err, "/etc/passwd", "DATABASE_URL")
}
