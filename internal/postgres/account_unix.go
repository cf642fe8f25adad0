//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// sharesByDescriptor says that /proc/self/fd leads into an open folder without
// passing through the folders above it.
const sharesByDescriptor = runtime.GOOS == "linux"

// account is who runs the server for root. The zero account is the current user.
type account struct{ UID, GID uint32 }

func (a account) borrowed() bool { return a.UID != 0 }

func serverAccount(h home) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if owner, err := ownerOf(h.path(dataFolder)); err == nil && owner.borrowed() {
		return owner, nil
	}
	a := account{UID: 65534, GID: 65534}
	for _, name := range []string{"nobody", "postgres"} {
		if u, err := user.Lookup(name); err == nil {
			uid, _ := strconv.ParseInt(u.Uid, 10, 64)
			gid, _ := strconv.ParseInt(u.Gid, 10, 64)
			a = account{UID: uint32(uid), GID: uint32(gid)}
		}
	}
	// Data that root has copied or restored belongs to root.
	err := filepath.WalkDir(h.path(dataFolder), func(path string, _ os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return a.own(path)
	})
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return a, err
}

func ownerOf(path string) (account, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return account{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return account{UID: stat.Uid, GID: stat.Gid}, nil
}

func (a account) own(path string) error {
	if !a.borrowed() {
		return nil
	}
	return os.Lchown(path, int(a.UID), int(a.GID))
}

// adopt gives a file to the owner of h, whom one command under sudo must not lock out.
func (h home) adopt(path string) error {
	owner, err := ownerOf(string(h))
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	return owner.own(path)
}

func (a account) attributes() *syscall.SysProcAttr {
	if !a.borrowed() {
		return &syscall.SysProcAttr{}
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: a.UID, Gid: a.GID}}
}

// share returns a path by which cmd can reach dir.
func (a account) share(cmd *exec.Cmd, dir string) (string, error) {
	if !a.borrowed() || !sharesByDescriptor {
		return dir, nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("/proc/self/fd/%d", inherit(cmd, f)), nil
}

// inherit passes a file to cmd, and returns the descriptor that it will have there.
func inherit(cmd *exec.Cmd, f *os.File) int {
	cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	return 2 + len(cmd.ExtraFiles)
}

// homeMode lets a borrowed account pass through only where it has to.
func homeMode() os.FileMode {
	if os.Geteuid() == 0 && !sharesByDescriptor {
		return 0o711
	}
	return 0o700
}

// downloadFolder is, for root, one that a borrowed account can read.
func downloadFolder() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/cache", nil
	}
	return os.UserCacheDir()
}

// socketFolder returns a private folder for the socket: in h, unless a socket
// cannot have that path.
func socketFolder(h home, a account, previous string) (string, error) {
	const longest = 103 - len("/.s.PGSQL.65535") // macOS allows 103 bytes, Linux 107
	dir := h.path(runFolder)
	if len(dir) <= longest && !strings.ContainsAny(dir, `,"`) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
		return dir, a.own(dir)
	}
	const prefix = "/tmp/acuan-socket-"
	if strings.HasPrefix(previous, prefix) {
		// Another user may have taken the name since.
		owner, err := ownerOf(previous)
		ours := err == nil && (a.borrowed() && owner.UID == a.UID || int(owner.UID) == os.Geteuid())
		if ours || os.Mkdir(previous, 0o700) == nil {
			return previous, a.own(previous)
		}
	}
	dir, err := os.MkdirTemp(filepath.Split(prefix))
	if err != nil {
		return "", err
	}
	return dir, a.own(dir)
}
