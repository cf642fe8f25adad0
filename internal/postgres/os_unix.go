//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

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
	cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	return fmt.Sprintf("/proc/self/fd/%d", 2+len(cmd.ExtraFiles)), nil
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

// detached keeps the supervisor out of the reach of Ctrl-C and of a signal to its starter's group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func stopServer(_ string, pid int, how shutdown) error {
	if how == immediate {
		return syscall.Kill(pid, syscall.SIGQUIT)
	}
	return syscall.Kill(pid, syscall.SIGINT)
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
		if err == nil && (a.borrowed() && owner.UID == a.UID || int(owner.UID) == os.Geteuid()) || os.Mkdir(previous, 0o700) == nil {
			return previous, a.own(previous)
		}
	}
	dir, err := os.MkdirTemp(filepath.Split(prefix))
	if err != nil {
		return "", err
	}
	return dir, a.own(dir)
}

// claim gives the server its socket folder and a lock that all its processes
// inherit. Whoever gets that lock knows that none of an earlier server is left.
func (inst instance) claim(ctx context.Context, cmd *exec.Cmd) error {
	socketDir, err := inst.Account.share(cmd, inst.SocketDir)
	if err != nil {
		return err
	}
	cmd.Args = append(cmd.Args, "-k", `"`+socketDir+`"`)
	lock, err := os.OpenFile(inst.Home.path(serverLock), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, lock)
	for {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			break
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			return err
		}
		time.Sleep(pollInterval)
	}
	// PostgreSQL believes a leftover lock file whose process id is in use again,
	// as it often is in a restarted container. One that names another socket is
	// from a server started by hand, and stays.
	if _, recorded := inst.Home.postmaster(); recorded == socketDir {
		_ = os.Remove(inst.Home.path(dataFolder, "postmaster.pid"))
		_ = os.Remove(filepath.Join(inst.SocketDir, ".s.PGSQL."+inst.Settings["port"]+".lock"))
	}
	return nil
}
