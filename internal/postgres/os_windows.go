package postgres

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// account is always the current user on Windows.
type account struct{}

func serverAccount(home) (account, error) { return account{}, nil }

func (account) borrowed() bool { return false }

func (account) own(string) error { return nil }

func (home) adopt(string) error { return nil }

func (account) attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func (account) share(_ *exec.Cmd, dir string) (string, error) { return dir, nil }

func homeMode() os.FileMode { return 0o700 }

func downloadFolder() (string, error) { return os.UserCacheDir() }

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func stopServer(binDir string, pid int, how shutdown) error {
	return exec.Command(filepath.Join(binDir, "pg_ctl"), "kill", string(how), strconv.Itoa(pid)).Run()
}

// socketFolder returns none, which makes the server listen on loopback.
func socketFolder(home, account, string) (string, error) { return "", nil }

func (instance) claim(context.Context, *exec.Cmd) error { return nil }
