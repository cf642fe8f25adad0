package postgres

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// home is the absolute path of the folder that the package comment lays out.
type home string

const (
	dataFolder = "data"
	runFolder  = "run"
	accessFile = "access.json"
	logFile    = "server.log"
	gateLock   = "gate.lock"
	usersLock  = "users.lock"
	usersPipe  = "users.pipe"
	serverLock = "server.lock"
)

// access is what a process needs to reach the server.
type access struct {
	Password      string
	SuperPassword string
	SocketDir     string
	Port          int
	BinDir        string
}

func (h home) path(names ...string) string { return filepath.Join(string(h), filepath.Join(names...)) }

func (h home) lock(name string) *flock.Flock { return flock.New(h.path(name)) }

func (h home) create() error {
	if err := os.MkdirAll(string(h), homeMode()); err != nil {
		return err
	}
	return os.Chmod(string(h), homeMode())
}

// remove deletes h and then the folder around it, unless that holds other things.
func (h home) remove() error {
	if err := os.RemoveAll(string(h)); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(string(h)))
	return nil
}

func (h home) readAccess() (access, error) {
	var a access
	data, err := os.ReadFile(h.path(accessFile))
	if err != nil {
		return a, err
	}
	if err := json.Unmarshal(data, &a); err != nil {
		return a, fmt.Errorf("%s is damaged (%w): delete it, and it is made anew at the next start", h.path(accessFile), err)
	}
	return a, nil
}

func (h home) writeAccess(a access) error {
	if old, err := h.readAccess(); err == nil && old == a {
		return nil
	}
	f, err := os.CreateTemp(string(h), accessFile)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(json.NewEncoder(f).Encode(a), f.Sync(), f.Close(), h.adopt(f.Name())); err != nil {
		return err
	}
	return h.rename(f.Name(), accessFile)
}

// rename outlasts a power cut. Data found under its earlier name would be deleted as unfinished.
func (h home) rename(from, name string) error {
	if err := os.Rename(from, h.path(name)); err != nil {
		return err
	}
	dir, err := os.Open(string(h))
	if err != nil {
		return err
	}
	_ = dir.Sync() // Windows and some file systems cannot sync a folder
	return dir.Close()
}

// dataVersion returns the major version that wrote the data, or "" if there is none.
func (h home) dataVersion() (string, error) {
	if _, err := os.Stat(h.path(dataFolder)); errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	version, err := os.ReadFile(h.path(dataFolder, "PG_VERSION"))
	if err != nil {
		return "", fmt.Errorf("%w: restore the data folder from a backup, or move it away to start afresh", err)
	}
	return strings.TrimSpace(string(version)), nil
}

// postmaster reads the server's own record of its process and socket folder.
func (h home) postmaster() (pid int, socketDir string) {
	data, _ := os.ReadFile(h.path(dataFolder, "postmaster.pid"))
	lines := strings.Split(string(data), "\n")
	pid, _ = strconv.Atoi(lines[0])
	if len(lines) > 4 {
		socketDir = lines[4]
	}
	return max(pid, 0), socketDir
}

func (h home) logTail() string {
	data, _ := os.ReadFile(h.path(logFile))
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	return h.path(logFile) + " ends with:\n" + strings.Join(lines[max(0, len(lines)-8):], "\n")
}
