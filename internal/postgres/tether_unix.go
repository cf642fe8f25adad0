//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// A tether ends the server when its last user has gone, however that user ends.
//
// Each user holds a named pipe open, and a small shell beside the server reads
// from it. The kernel closes the files of a dead process, so the shell comes to the
// end of the pipe just when no user is left. initdb needs /bin/sh too.
type tether struct {
	home    home
	pipe    *os.File
	cleaner *exec.Cmd // of a temporary folder
}

// serverScript takes the signal that stops the server, the descriptor of the
// server's lock, and the server's command line. It ends when the server does.
const serverScript = `signal=$1 lock=$2
shift 2
exec 9<&0
"$@" 9<&- &
server=$!
(
	eval "exec $lock>&-"
	read -r _ <&9
	while kill -s "$signal" "$server"; do sleep 1; done
) 2>/dev/null &
watcher=$!
wait "$server"
kill -s KILL "$watcher" 2>/dev/null
wait 2>/dev/null`

// cleanerScript removes a folder once it has no users. The server may still be writing there.
const cleanerScript = `read -r _
rm -rf -- "$1" || { sleep 5; rm -rf -- "$1"; }
rmdir -- "${1%/*}"`

func holdTether(h home) (*tether, error) {
	path := h.path(usersPipe)
	if err := syscall.Mkfifo(path, 0o600); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("make the pipe %s: %w", path, err)
	}
	if err := h.adopt(path); err != nil {
		return nil, err
	}
	pipe, err := openPipe(path, syscall.O_RDWR)
	return &tether{home: h, pipe: pipe}, err
}

// openPipe avoids os.OpenFile, after which a read would not wait.
func openPipe(path string, mode int) (*os.File, error) {
	fd, err := syscall.Open(path, mode|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

func (t *tether) release() {
	_ = t.pipe.Close()
	if t.cleaner != nil {
		go t.cleaner.Wait() //nolint:errcheck // it finds nothing to remove after an orderly end
	}
}

// serverRuns reports whether any process of a server is left: all inherit one lock.
func (t *tether) serverRuns() bool {
	lock := t.home.lock(serverLock)
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// start runs the server's command under the shell. The caller closes the command's files.
func (t *tether) start(cmd *exec.Cmd, options serverOptions) error {
	socketDir, err := options.account.share(cmd, options.access.SocketDir)
	if err != nil {
		return err
	}
	lock, err := os.OpenFile(t.home.path(serverLock), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	lockFD := inherit(cmd, lock)
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	// PostgreSQL believes a leftover lock file whose process id is in use again,
	// as it often is in a restarted container. One that names another socket is
	// from a server started by hand, and stays.
	if _, recorded := t.home.postmaster(); recorded == socketDir {
		_ = os.Remove(t.home.path(dataFolder, "postmaster.pid"))
		_ = os.Remove(filepath.Join(options.access.SocketDir, ".s.PGSQL."+strconv.Itoa(options.access.Port)+".lock"))
	}

	if options.config.Temporary && t.cleaner == nil {
		t.cleaner = exec.Command("/bin/sh", "-c", cleanerScript, "postgres-cleaner", string(t.home))
		t.cleaner.SysProcAttr = &syscall.SysProcAttr{}
		if err := t.startReading(t.cleaner); err != nil {
			return err
		}
	}
	server := append(cmd.Args, "-k", `"`+socketDir+`"`)
	cmd.Path = "/bin/sh"
	cmd.Args = append([]string{"sh", "-c", serverScript, "postgres-tether", string(options.config.shutdown()), strconv.Itoa(lockFD)}, server...)
	return t.startReading(cmd)
}

// startReading starts a command with the pipe as its input. A session of its own
// keeps it out of the reach of Ctrl-C, and of a signal to its starter's group.
func (t *tether) startReading(cmd *exec.Cmd) error {
	input, err := openPipe(t.home.path(usersPipe), syscall.O_RDONLY)
	if err != nil {
		return err
	}
	defer input.Close()
	cmd.Stdin = input
	cmd.Dir = rootFolder
	cmd.SysProcAttr.Setsid = true
	return cmd.Start()
}

func signalServer(_ home, pid int, how shutdown) error {
	if how == immediate {
		return syscall.Kill(pid, syscall.SIGQUIT)
	}
	return syscall.Kill(pid, syscall.SIGINT)
}
