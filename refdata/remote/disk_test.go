package remote_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/remote"
	"github.com/acuan/acuan/server"
)

func files(t *testing.T, dir string) (paths []string) {
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func withCopies(t *testing.T, n *node, tenant string) remote.Config {
	config := n.config(tenant)
	config.CacheDir = filepath.Join(t.TempDir(), "copies")
	return config
}

func TestARestartWithTheServerDownGivesTheSameAnswers(t *testing.T) {
	n := newWorld(t)
	config := withCopies(t, n, "")
	first := open(t, config)
	first.want("acme", "Kilo")
	first.want("globex", "Kilogram")
	n.relabel("edited")
	first.await("globex", "edited")
	before, err := first.Snapshot(t.Context(), "acme", set, refdata.Options{})
	check(t, err)
	for _, path := range files(t, config.CacheDir) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}

	n.link.Refuse() // the first has not been closed, as if it had crashed
	config.Preload = []string{set}
	second := open(t, config)
	if after, err := second.Snapshot(t.Context(), "acme", set, refdata.Options{}); err != nil || !reflect.DeepEqual(after, before) {
		t.Errorf("got %+v, %v, want %+v", after, err, before)
	}
	second.want("globex", "edited")
	second.want("initech", unavailable)
	for _, unseen := range []string{"9.0", "3.1"} {
		if _, err := open(t, config).Snapshot(t.Context(), "globex", set, refdata.Options{Revision: unseen}); !errors.Is(err, refdata.ErrUnavailable) {
			t.Errorf("revision %s, which it has not seen: %v", unseen, err)
		}
	}

	for name, change := range map[string]func(*remote.Config){
		"too old":        func(c *remote.Config) { c.MaxStaleness = time.Nanosecond },
		"another token":  func(c *remote.Config) { c.Token += "x" },
		"another server": func(c *remote.Config) { c.URL += "/other" },
	} {
		foreign := config
		change(&foreign)
		if _, err := remote.New(t.Context(), foreign); !errors.Is(err, refdata.ErrUnavailable) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	n.relabel("meanwhile")
	n.link.Heal()
	second.await("globex", "meanwhile")
}

func TestADamagedOrForeignFileIsFetchedAgain(t *testing.T) {
	n := newWorld(t)
	for name, spoil := range map[string]func(own, other []byte) []byte{
		"cut off":   func(own, _ []byte) []byte { return own[:len(own)-1] },
		"empty":     func(_, _ []byte) []byte { return nil },
		"another's": func(_, other []byte) []byte { return other },
	} {
		config := withCopies(t, n, "")
		first := open(t, config)
		first.want("acme", "Kilo")
		first.want("globex", "Kilogram")
		first.Close()
		overlays, err := filepath.Glob(filepath.Join(config.CacheDir, "*", "overlay-*"))
		if err != nil || len(overlays) != 2 {
			t.Fatalf("%s: the overlays are %v, %v", name, overlays, err)
		}
		var contents [2][]byte
		for i, path := range overlays {
			contents[i], err = os.ReadFile(path)
			check(t, err)
		}
		for i, path := range overlays {
			check(t, os.WriteFile(path, spoil(contents[i], contents[1-i]), 0o600))
		}

		n.link.Refuse()
		second := open(t, config)
		second.want("", "Kilogram")
		second.want("acme", unavailable)
		second.want("globex", unavailable)
		n.link.Heal()
		second.want("acme", "Kilo")
		second.want("globex", "Kilogram")
	}
}

func TestARevokedTokenRemovesTheCopies(t *testing.T) {
	n := newWorld(t)
	running := withCopies(t, n, "acme")
	stopped := running
	stopped.CacheDir = t.TempDir()
	before := open(t, stopped)
	before.want("acme", "Kilo")
	before.Close()
	c := open(t, running)
	c.want("acme", "Kilo")

	token, err := server.FindToken(t.Context(), n.pool, running.Token)
	check(t, err)
	check(t, errOf(server.RevokeToken(t.Context(), n.pool, token.ID)))
	c.await("acme", unavailable)
	c.awaitConnected(false)
	if _, err := remote.New(t.Context(), stopped); err == nil {
		t.Error("New accepts a revoked token")
	}
	if left := slices.Concat(files(t, running.CacheDir), files(t, stopped.CacheDir)); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
}

func TestAnErasedTenantLeavesNoCopy(t *testing.T) {
	n := newWorld(t)
	running := withCopies(t, n, "")
	idle := withCopies(t, n, "")
	c := open(t, running)
	c.want("acme", "Kilo")
	before := open(t, idle)
	before.want("acme", "Kilo")
	before.Close()
	open(t, idle) // it has the file, and has not read it

	check(t, errOf(n.EraseTenant(t.Context(), steward, "acme")))
	c.await("acme", "Kilogram")
	eventually(t, "the overlays are removed", func() bool {
		left := slices.Concat(files(t, running.CacheDir), files(t, idle.CacheDir))
		return !slices.ContainsFunc(left, func(path string) bool {
			content, _ := os.ReadFile(path)                                                        // it may have just gone
			return strings.HasPrefix(filepath.Base(path), "overlay") && len(content) > sha256.Size // its seal
		})
	})
}

func TestCopiesOutlastTheRevocationOfAnotherToken(t *testing.T) {
	n := newWorld(t)
	old := withCopies(t, n, "acme")
	leaving := open(t, old)
	leaving.want("acme", "Kilo")
	rotated := n.config("acme")
	rotated.CacheDir = old.CacheDir
	staying := open(t, rotated)
	staying.want("acme", "Kilo")

	token, err := server.FindToken(t.Context(), n.pool, old.Token)
	check(t, err)
	check(t, errOf(server.RevokeToken(t.Context(), n.pool, token.ID)))
	leaving.awaitConnected(false)
	n.relabel("edited")
	staying.await("", "edited")
	eventually(t, "the token and both layers are on disk again", func() bool {
		names, _ := filepath.Glob(filepath.Join(rotated.CacheDir, "*", "[bot]*"))
		return len(names) == 3
	})
	n.link.Refuse()
	open(t, rotated).want("acme", "Kilo")
}

func TestCopiesThatAreNotInUseAreBounded(t *testing.T) {
	n := newWorld(t)
	config := withCopies(t, n, "")
	config.CacheBytes = 1 << 20 // a quarter of it is 64 small files
	overlays := func() []string {
		paths, err := filepath.Glob(filepath.Join(config.CacheDir, "*", "overlay-*"))
		check(t, err)
		return paths
	}
	first := open(t, config)
	for i := range 70 {
		first.want(fmt.Sprint("tenant ", i), "Kilogram")
	}
	first.Close()
	lastHour := time.Now().Add(-time.Hour)
	for _, path := range overlays() {
		check(t, os.Chtimes(path, lastHour, lastHour))
	}

	config.Preload = []string{set}
	config.PreloadTenants = []string{"acme"}
	config.MaxStaleness = 4 * time.Hour
	second := open(t, config)
	n.relabel("edited")
	eventually(t, "the one in use and 64 others are left", func() bool { return len(overlays()) == 65 })
	second.Close()

	config.MaxStaleness = 30 * time.Minute
	third := open(t, config)
	n.relabel("edited again")
	eventually(t, "those too old to answer from are removed", func() bool { return len(overlays()) == 1 })
	third.Close()
	n.link.Refuse()
	open(t, config).want("acme", "Kilo")
}
