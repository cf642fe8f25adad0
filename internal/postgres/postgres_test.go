//go:build unix

package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	userEnv = "ACUAN_TEST_POSTGRES_USER_OF"
	// A spawned user takes a folder of this name for a temporary one.
	temporaryName = "temporary"
)

var silent = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	// No test may reach the real repository, even where PostgreSQL is not installed.
	_ = os.Setenv("ACUAN_POSTGRES_MIRROR", "none:")
	if dir := os.Getenv(userEnv); dir != "" {
		if err := useUntilInputEnds(dir); err != nil {
			fmt.Println(strconv.Quote(err.Error()))
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func useUntilInputEnds(dir string) error {
	s, err := Start(context.Background(), Config{Dir: dir, NoSync: true, Temporary: filepath.Base(dir) == temporaryName})
	if err != nil {
		return err
	}
	fmt.Println(s.URL())
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, s.Close())
}

// process is another user of a folder.
type process struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func spawn(t *testing.T, program, dir string, as account) process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Env = append(os.Environ(), userEnv+"="+dir)
	cmd.Dir = rootFolder
	cmd.SysProcAttr = as.attributes()
	cmd.SysProcAttr.Setpgid = true
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return process{cmd, input, bufio.NewReader(output)}
}

func (p process) url(t *testing.T) string {
	t.Helper()
	line, _ := p.output.ReadString('\n')
	if !strings.HasPrefix(line, "postgres://") {
		t.Fatalf("the process said %s", line)
	}
	return strings.TrimSpace(line)
}

func (p process) exit(t *testing.T) {
	t.Helper()
	must(t, errors.Join(p.input.Close(), p.Wait()))
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one that says %q", err, part)
		}
	}
}

// openFolder is a short path that every user may enter.
func openFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("", "acuan-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	return dir
}

func start(t *testing.T, config Config) *Server {
	t.Helper()
	s, err := Start(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// ask runs SQL and returns the first value of its last result.
func ask(url, sql string) (string, error) {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func wantAnswer(t *testing.T, url, sql, want string) {
	t.Helper()
	if got, err := ask(url, sql); err != nil || got != want {
		t.Fatalf("%s: got %q, %v, want %q", sql, got, err, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until", what)
		}
	}
}

// stopped reports whether no process of a server is left.
func stopped(dir string) bool {
	return !(&tether{home: home(filepath.Join(dir, "postgres"))}).serverRuns()
}

const addRow = "CREATE TABLE IF NOT EXISTS t (); INSERT INTO t DEFAULT VALUES; SELECT count(*) FROM t"

func TestDefaultsAreDurablePrivateAndBound(t *testing.T) {
	t.Parallel()
	private := filepath.Join(openFolder(t), "my home")
	must(t, os.Mkdir(private, 0o700))
	config := Config{Dir: filepath.Join(private, "data")}
	s := start(t, config)
	for setting, want := range map[string]string{
		"fsync": "on", "synchronous_commit": "on", "full_page_writes": "on", "listen_addresses": "", "server_encoding": "UTF8",
	} {
		wantAnswer(t, s.URL(), "SHOW "+setting, want)
	}
	wantAnswer(t, s.URL(), addRow, "1")
	wantAnswer(t, s.URL(), "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; SELECT count(*) FROM t", "0")

	for _, role := range []string{Role, Superuser} {
		guess, err := pgx.ParseConfig(s.URLFor(role, Database))
		must(t, err)
		guess.Password = "guess"
		_, err = pgx.ConnectConfig(t.Context(), guess)
		wantError(t, err, "password authentication failed")
	}
	for _, path := range []string{s.home.path(accessFile), s.home.path(dataFolder), s.access.SocketDir} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", path, info, err)
		}
	}

	must(t, s.Close())
	if !stopped(config.Dir) {
		t.Fatal("the server outlived Close")
	}
	must(t, os.Remove(s.home.path(accessFile)))
	wantAnswer(t, start(t, config).URLFor(Superuser, Database), "SELECT count(*) FROM t", "1")
}

func TestServerLivesAsLongAsItsLastUser(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), strings.Repeat("too long, for a socket ", 6))
	first := []process{spawn(t, self(t), dir, account{}), spawn(t, self(t), dir, account{}), spawn(t, self(t), dir, account{})}
	for i, p := range first {
		wantAnswer(t, p.url(t), addRow, strconv.Itoa(i+1))
	}
	last := spawn(t, self(t), dir, account{})
	url := last.url(t)
	since, err := ask(url, "SELECT pg_postmaster_start_time()")
	must(t, err)
	for _, p := range first {
		p.exit(t)
	}
	wantAnswer(t, url, "SELECT pg_postmaster_start_time()", since)

	must(t, syscall.Kill(-last.Process.Pid, syscall.SIGKILL))
	eventually(t, "the server has stopped", func() bool { return stopped(dir) })
	wantAnswer(t, start(t, Config{Dir: dir}).URL(), addRow, "4")
}

func TestRecoversFromCrashes(t *testing.T) {
	t.Parallel()
	config := Config{Dir: openFolder(t), NoSync: true}
	s := start(t, config)
	wantAnswer(t, s.URL(), addRow, "1")

	pid, _ := s.home.postmaster()
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the server is back", func() bool {
		next, _ := s.home.postmaster()
		return next != pid && s.ping(t.Context()) == nil
	})
	wantAnswer(t, s.URL(), addRow, "2")

	// After a power cut, the recorded process id may be another program's.
	record, err := os.ReadFile(s.home.path(dataFolder, "postmaster.pid"))
	must(t, err)
	must(t, s.Crash())
	owner, err := serverAccount(s.home)
	must(t, err)
	bystander := owner.command(t.Context(), "/bin", "sleep", "600")
	must(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })
	_, rest, _ := strings.Cut(string(record), "\n")
	must(t, os.WriteFile(s.home.path(dataFolder, "postmaster.pid"), fmt.Appendf(nil, "%d\n%s", bystander.Process.Pid, rest), 0o644))
	s = start(t, config)
	wantAnswer(t, s.URL(), addRow, "3")

	must(t, s.Close())
	config.Settings = map[string]string{"no_such_setting": "1"}
	_, err = Start(t.Context(), config)
	wantError(t, err, "did not start", "no_such_setting")
}

// Root runs this as another user, so that both ways of running are covered.
func TestOrdinaryUserWithAPrivateHome(t *testing.T) {
	t.Parallel()
	top := openFolder(t)
	program, private := self(t), filepath.Join(top, "home")
	must(t, os.Mkdir(private, 0o700))
	var user account
	if os.Geteuid() == 0 {
		user = account{UID: 65534, GID: 65534}
		must(t, user.own(private))
		program = filepath.Join(top, "program")
		must(t, exec.Command("install", "-m", "755", self(t), program).Run())
	}
	p := spawn(t, program, private, user)
	wantAnswer(t, p.url(t), addRow, "1")
	p.exit(t)

	s := start(t, Config{Dir: private, TCP: true})
	wantAnswer(t, s.URL(), addRow, "2")
	must(t, s.Close())
	p = spawn(t, program, private, user)
	wantAnswer(t, p.url(t), addRow, "3")
	p.exit(t)
}

// A full disk does this: a server process dies, and recovery fails until there is room.
func TestComesBackAfterFailedRecovery(t *testing.T) {
	t.Parallel()
	s := start(t, Config{Dir: openFolder(t), NoSync: true})
	wantAnswer(t, s.URL(), addRow, "1")
	checkpointer, err := ask(s.URLFor(Superuser, Database), "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
	must(t, err)
	pid, err := strconv.Atoi(checkpointer)
	must(t, err)

	log, aside := s.home.path(dataFolder, "pg_wal"), s.home.path("pg_wal")
	must(t, os.Rename(log, aside))
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	defer func() {
		if t.Failed() {
			t.Log(s.home.logTail())
		}
	}()
	eventually(t, "the server has given up", func() bool { return stopped(s.config.Dir) })
	time.Sleep(2 * checkInterval)
	must(t, os.Rename(aside, log))
	eventually(t, "the server is back", func() bool { return s.ping(t.Context()) == nil })
	wantAnswer(t, s.URL(), addRow, "2")
}

func TestTemporaryFolderGoesWithAKilledUser(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(openFolder(t), temporaryName)
	p := spawn(t, self(t), dir, account{})
	p.url(t)
	pid, _ := home(filepath.Join(dir, "postgres")).postmaster()
	must(t, p.Process.Kill())
	eventually(t, "the folder and the server have gone", func() bool {
		_, err := os.Stat(dir)
		return errors.Is(err, os.ErrNotExist) && syscall.Kill(pid, 0) != nil
	})
}
