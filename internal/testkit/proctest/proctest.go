// Package proctest runs the example server as a real process, for tests that
// kill it or that need more than one.
//
//	func TestMain(m *testing.M) {
//		defer proctest.Cleanup()
//		m.Run()
//	}
//
//	func TestSomething(t *testing.T) {
//		env := []string{"DATABASE_URL=" + url}
//		proctest.Run(t, env, "migrate")
//		server := proctest.Start(t, env)
//		server.Kill()
//		server.Restart(t)
//	}
//
// The program is built once for a test binary. It sees only the settings that it is
// given, none from the environment or a .env file. On Linux it dies with the test binary.
package proctest

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/child"
)

const (
	// A first start may have to create a database cluster on a busy machine.
	startTimeout = 2 * time.Minute
	stopTimeout  = time.Minute
)

// Program is a binary with Acuan's commands.
type Program struct {
	Path string
	// Prepare may change a command before it starts, such as its user.
	Prepare func(*exec.Cmd)
}

// Command is the program with these settings and no others, in a folder of its own.
func (p Program) Command(tb testing.TB, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(p.Path, args...)
	cmd.Dir = tb.TempDir()
	cmd.Env = []string{"ACUAN_DATA_DIR=" + filepath.Join(cmd.Dir, "data")}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Env = append(cmd.Env, env...)
	child.DieWithParent(cmd)
	if p.Prepare != nil {
		p.Prepare(cmd)
	}
	return cmd
}

// Run is [Program.Run] for the example server.
func Run(tb testing.TB, env []string, args ...string) string {
	tb.Helper()
	return Example(tb).Run(tb, env, args...)
}

// Run runs one command to its end and returns what it printed. It fails the test if the command fails.
func (p Program) Run(tb testing.TB, env []string, args ...string) string {
	tb.Helper()
	cmd := p.Command(tb, env, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%v: %v\n%s%s", args, err, out, &stderr)
	}
	return string(bytes.TrimSpace(out))
}

// Server is a serving process. Its address and data folder stay the same through
// restarts. Kill, Stop and Restart must not be called concurrently.
type Server struct {
	program       Program
	addr, logPath string
	env           []string
	process       *os.Process
	exited        chan struct{}
	exitErr       error
}

// Start is [Program.Start] for the example server.
func Start(tb testing.TB, env []string) *Server {
	tb.Helper()
	return Example(tb).Start(tb, env)
}

// Start starts a server on a free loopback port and waits until it answers. It is
// stopped when the test ends, and the end of its log is shown if the test failed.
func (p Program) Start(tb testing.TB, env []string) *Server {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	dir := tb.TempDir()
	s := &Server{program: p, addr: listener.Addr().String(), logPath: filepath.Join(dir, "log")}
	s.env = append([]string{"ACUAN_ADDR=" + s.addr, "ACUAN_DATA_DIR=" + filepath.Join(dir, "data")}, env...)
	_ = listener.Close()
	tb.Cleanup(func() {
		_ = s.Stop()
		if log := s.Log(); tb.Failed() {
			tb.Logf("the server on %s logged:\n%s", s.addr, log[max(0, len(log)-4000):])
		}
	})
	s.Restart(tb)
	return s
}

// Addr is the server's host:port.
func (s *Server) Addr() string { return s.addr }

// PID is the id of the server's process.
func (s *Server) PID() int { return s.process.Pid }

// URL is the server's address without a path.
func (s *Server) URL() string { return "http://" + s.addr }

// Log is all that the server has printed, through every restart.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.logPath)
	return string(log)
}

// Restart kills the server if it runs, starts it, and waits until it answers.
func (s *Server) Restart(tb testing.TB) {
	tb.Helper()
	s.Kill()
	log, err := os.OpenFile(s.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	cmd := s.program.Command(tb, s.env)
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	s.process = cmd.Process
	s.exited = make(chan struct{})
	go func() {
		s.exitErr = cmd.Wait()
		close(s.exited)
	}()

	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for deadline := time.After(startTimeout); ; {
		select {
		case <-s.exited:
			tb.Fatalf("the server ended as it started: %v", s.exitErr)
		case <-deadline:
			tb.Fatalf("the server did not answer within %s", startTimeout)
		case <-time.After(20 * time.Millisecond):
		}
		if response, err := client.Get(s.URL() + "/readyz"); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
}

// Kill ends the server with SIGKILL and waits until it has gone.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill() // it may have ended already
		<-s.exited
	}
}

// Stop asks the server to shut down, kills it if it does not, and returns how it ended.
func (s *Server) Stop() error {
	if s.process == nil {
		return nil
	}
	if s.process.Signal(syscall.SIGTERM) == nil {
		select {
		case <-s.exited:
		case <-time.After(stopTimeout):
		}
	}
	s.Kill()
	return s.exitErr
}
