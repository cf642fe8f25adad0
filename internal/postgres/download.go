package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const downloadVersion = string(embeddedpostgres.V18)

// Tests replace these.
var (
	cacheRoot = downloadFolder
	acquire   = embeddedpostgres.DownloadProvider.Acquire
)

// usableDownload is [downloaded], with an error that names the step that failed.
func usableDownload(ctx context.Context, config Config, a account) (string, error) {
	root, err := cacheRoot()
	if err == nil {
		root = filepath.Join(root, "acuan-postgres")
		err = os.MkdirAll(root, 0o755)
	}
	if err != nil {
		return "", fmt.Errorf("this user has no cache folder to download it to, which HOME or XDG_CACHE_HOME would name: %w", err)
	}
	dir, err := downloaded(ctx, config, root)
	if err != nil {
		return "", fmt.Errorf("the download failed: %w", err)
	}
	_, err = majorVersion(ctx, a, dir)
	switch {
	case err == nil:
		return dir, nil
	case strings.Contains(err.Error(), "GLIBC_"):
		return "", errors.New("the build that can be downloaded needs glibc 2.36 or newer, and this system has an older one")
	default:
		return "", fmt.Errorf("the downloaded build does not suit this system: %w", err)
	}
}

// downloaded returns the bin folder of the download, fetching it the first time.
// Only the library's fetcher is used, which holds the SHA-256 of each bundle.
func downloaded(ctx context.Context, config Config, cacheDir string) (string, error) {
	provider := embeddedpostgres.DownloadProvider{
		CacheDir: cacheDir,
		BaseURL:  cmp.Or(config.DownloadURL, os.Getenv("ACUAN_POSTGRES_MIRROR")),
		Client:   &http.Client{Timeout: 15 * time.Minute, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}},
	}
	config.Logger.InfoContext(ctx, "PostgreSQL is not installed: using a download", "version", downloadVersion, "folder", provider.CacheDir)
	installation, err := acquire(provider, ctx, embeddedpostgres.BinaryRequest{Version: embeddedpostgres.V18, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	// The lease only guards against pruning, and nothing prunes this folder.
	return filepath.Join(installation.Dir, "bin"), cmp.Or(installation.Release(), openToAll(provider.CacheDir))
}

// openToAll lets a borrowed account run the binaries, whatever the umask.
func openToAll(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink || filepath.Ext(path) == ".lock" {
			return err
		}
		return os.Chmod(path, 0o755)
	})
}
