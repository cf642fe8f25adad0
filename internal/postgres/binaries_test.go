//go:build unix

package postgres

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// mirror serves a download whose postgres only prints its version.
func mirror(t *testing.T, checksum func(jar []byte) string) (url string, requests *atomic.Int32) {
	t.Helper()
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	must(t, w.AddFS(os.DirFS("testdata")))
	must(t, w.Close())
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch sum := checksum(jar.Bytes()); {
		case strings.HasSuffix(r.URL.Path, ".jar"):
			_, _ = w.Write(jar.Bytes())
		case sum == "":
			http.NotFound(w, r)
		default:
			fmt.Fprintln(w, sum)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func trueChecksum(jar []byte) string { return fmt.Sprintf("%x", sha256.Sum256(jar)) }

// nothingInstalled returns the folder that downloads go to.
func nothingInstalled(t *testing.T) string {
	cache := openFolder(t)
	patterns, root := installPatterns, cacheRoot
	installPatterns, cacheRoot = nil, func() (string, error) { return cache, nil }
	t.Cleanup(func() { installPatterns, cacheRoot = patterns, root })
	t.Setenv("PATH", "")
	t.Setenv("ACUAN_POSTGRES_BIN", "")
	return cache
}

func TestDownloadsOnceWhenNothingIsInstalled(t *testing.T) {
	cache := nothingInstalled(t)
	url, requests := mirror(t, trueChecksum)
	a, err := serverAccount(home(t.TempDir()))
	must(t, err)
	for _, dataVersion := range []string{"", "18"} {
		bin, err := findBinaries(t.Context(), Config{DownloadURL: url, Logger: silent}, a, dataVersion)
		must(t, err)
		if !strings.HasPrefix(bin, cache) || requests.Load() != 2 {
			t.Errorf("got %s after %d requests, want a folder in %s after 2", bin, requests.Load(), cache)
		}
	}
}

func TestRefusesAnUncheckedDownloadAndSaysWhatToInstall(t *testing.T) {
	for want, checksum := range map[string]func([]byte) string{
		"does not match its SHA-256": func([]byte) string { return trueChecksum(nil) },
		"404 Not Found":              func([]byte) string { return "" },
	} {
		cache := nothingInstalled(t)
		url, _ := mirror(t, checksum)
		_, err := Start(t.Context(), Config{Dir: t.TempDir(), DownloadURL: url})
		wantError(t, err, want, "apt install postgresql", "DATABASE_URL")
		if left, _ := os.ReadDir(cache); len(left) > 0 {
			t.Errorf("the cache holds %v", left)
		}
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
	url, requests := mirror(t, trueChecksum)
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
