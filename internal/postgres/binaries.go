package postgres

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const oldestMajor = 14

// installPatterns are where packages put the server, which is seldom on PATH.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // Red Hat, Fedora
	"/usr/libexec/postgresql*",                           // Alpine
	"/usr/lib/postgresql*/bin",                           // SUSE
	"/usr/local/pgsql/bin",                               // built from source
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
	`C:\Program Files\PostgreSQL\*\bin`,
}

const installAdvice = "Install PostgreSQL 14 or newer (apt install postgresql, dnf install postgresql-server or " +
	"brew install postgresql), set ACUAN_POSTGRES_BIN to the folder that holds postgres and initdb, " +
	"or set DATABASE_URL to a server of your own"

// findBinaries returns a folder of binaries for data of the given major
// version, or the newest for new data.
func findBinaries(ctx context.Context, config Config, a account, dataVersion string) (string, error) {
	chosen := cmp.Or(config.BinDir, os.Getenv("ACUAN_POSTGRES_BIN"))
	dirs := []string{chosen}
	if chosen == "" {
		dirs = installedFolders()
	}
	var (
		best     string
		newest   int
		rejected []string
	)
	for _, dir := range dirs {
		dir, _ = filepath.Abs(dir)
		major, err := majorVersion(ctx, a, dir)
		switch {
		case err != nil:
			rejected = append(rejected, err.Error())
		case major < oldestMajor, dataVersion != "" && dataVersion != strconv.Itoa(major):
			rejected = append(rejected, fmt.Sprintf("%s has version %d", dir, major))
		case major > newest:
			best = dir
			newest = major
		}
	}
	if best != "" {
		return best, nil
	}
	if chosen == "" && (dataVersion == "" || strings.HasPrefix(downloadVersion, dataVersion+".")) {
		dir, err := usableDownload(ctx, config, a)
		if err == nil {
			return dir, nil
		}
		rejected = append(rejected, err.Error())
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	found := cmp.Or(strings.Join(rejected, "; "), "none is installed")
	if dataVersion != "" {
		return "", fmt.Errorf("the data in %[1]s was written by PostgreSQL %[2]s, and only that major version can read it (%[3]s). "+
			"Install PostgreSQL %[2]s beside any other version, or set ACUAN_POSTGRES_BIN to its bin folder. "+
			"To change version, dump the data under %[2]s with pg_dump and restore it into a new ACUAN_DATA_DIR. Nothing was changed",
			config.Dir, dataVersion, found)
	}
	return "", fmt.Errorf("no usable PostgreSQL was found (%s). %s", found, installAdvice)
}

func installedFolders() []string {
	var dirs []string
	candidates := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern)
		candidates = append(candidates, matches...)
	}
	for _, dir := range candidates {
		path, err := exec.LookPath(filepath.Join(dir, "postgres"))
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil && filepath.IsAbs(dir) && !slices.Contains(dirs, filepath.Dir(path)) {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	return dirs
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// majorVersion also shows that the account can run these binaries.
func majorVersion(ctx context.Context, a account, dir string) (int, error) {
	if _, err := exec.LookPath(filepath.Join(dir, "initdb")); err != nil {
		return 0, fmt.Errorf("%s has no initdb", dir)
	}
	out, err := a.command(ctx, dir, "postgres", "--version").CombinedOutput()
	if os.IsPermission(err) && a.borrowed() {
		return 0, fmt.Errorf("only root can run the binaries in %s, and PostgreSQL does not run as root", dir)
	}
	if err != nil {
		return 0, fmt.Errorf("postgres in %s does not run: %w %s", dir, err, strings.TrimSpace(string(out)))
	}
	match := versionLine.FindSubmatch(out)
	if match == nil {
		return 0, fmt.Errorf("postgres in %s does not tell its version", dir)
	}
	return strconv.Atoi(string(match[1]))
}
