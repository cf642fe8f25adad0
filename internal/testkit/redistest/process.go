package redistest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/acuan/acuan/internal/child"
)

const (
	envReal   = "ACUAN_TEST_REAL_REDIS"
	envBinary = "ACUAN_TEST_REDIS_BIN"

	// clusterBusOffset is how far above its client port a Cluster node gossips.
	clusterBusOffset = 10000
)

func findBinary() (string, error) {
	bin, err := exec.LookPath(cmp.Or(os.Getenv(envBinary), "redis-server"))
	if err != nil {
		return "", fmt.Errorf("redistest: a real Redis server is needed: install one "+
			"(apt-get install redis-server, brew install redis) or name its program in %s: %w", envBinary, err)
	}
	return bin, nil
}

// freePort stays below the kernel's ephemeral range, so that no outgoing
// connection takes the port of a server that is stopped for a moment.
func freePort() (int, error) {
	for range 100 {
		port := 12000 + rand.IntN(8000) //nolint:gosec // not a secret
		if canListen(port) && canListen(port+clusterBusOffset) {
			return port, nil
		}
	}
	return 0, errors.New("redistest: found no free port")
}

func canListen(port int) bool {
	l, err := net.Listen("tcp", loopback(port))
	return err == nil && l.Close() == nil
}

// process is a real server, run as a child.
type process struct {
	bin, dir string
	args     []string
	child    *os.Process
	exited   chan struct{}
}

func newProcess(bin string, port int, config, args []string) (*process, error) {
	dir, err := os.MkdirTemp("", "acuan-redis-")
	if err != nil {
		return nil, err
	}
	lines := []string{"bind 127.0.0.1", fmt.Sprint("port ", port), fmt.Sprintf("dir %q", dir)}
	if len(args) == 0 { // a Sentinel has no data
		// Any save point makes a clean shutdown write the data; this one never comes due.
		lines = append(lines, "save 86400 1000000000")
	}
	conf := filepath.Join(dir, "redis.conf")
	text := strings.Join(append(lines, config...), "\n") + "\n"
	return &process{bin: bin, dir: dir, args: append([]string{conf}, args...)}, os.WriteFile(conf, []byte(text), 0o600)
}

func (p *process) start(keepData bool) error {
	if !keepData {
		for _, name := range []string{"dump.rdb", "appendonly.aof", "appendonlydir"} {
			if err := os.RemoveAll(filepath.Join(p.dir, name)); err != nil {
				return err
			}
		}
	}
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.bin, p.args...) //nolint:gosec // the tester chooses the program
	cmd.Stdout, cmd.Stderr = log, log
	child.DieWithParent(cmd)

	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The parent whose death ends the child is this thread, so it must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // it ends by our signal
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("redistest: %w", err)
	}
	p.child, p.exited = cmd.Process, exited
	if err := p.awaitReady(log.Name()); err != nil {
		p.stop(false)
		return err
	}
	return nil
}

// awaitReady reads the log rather than dialling, which could reach some other
// program that won the port.
func (p *process) awaitReady(logPath string) error {
	timeout := time.After(patience)
	for ended := false; ; {
		text, err := os.ReadFile(logPath) //nolint:gosec // our own file
		switch {
		case err != nil:
			return err
		case ended:
			return fmt.Errorf("redistest: %s did not start:\n%s", p.bin, text)
		case bytes.Contains(text, []byte("Ready to accept connections")), bytes.Contains(text, []byte("+monitor")):
			return nil
		}
		select {
		case <-p.exited:
			ended = true
		case <-timeout:
			ended = true
		case <-time.After(3 * time.Millisecond):
		}
	}
}

func (p *process) stop(saveData bool) {
	if p.child == nil {
		return
	}
	if saveData && p.child.Signal(syscall.SIGTERM) == nil {
		select {
		case <-p.exited:
		case <-time.After(patience):
		}
	}
	_ = p.child.Kill() // fails only if it has already ended
	<-p.exited
	p.child = nil
}

func (p *process) remove() { _ = os.RemoveAll(p.dir) }
