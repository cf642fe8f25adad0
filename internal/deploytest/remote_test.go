//go:build deploy && unix

package deploytest

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

// balance starts nginx in front of some servers, with its defaults: it takes
// them in turn, and buffers requests and responses.
func balance(t *testing.T, servers ...*proctest.Server) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	addr := listener.Addr().String()
	must(t, listener.Close())
	dir := openFolder(t)
	config := "daemon off; master_process off; pid pid; events {}\nhttp { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	config += "upstream nodes {\n"
	for _, server := range servers {
		config += "server " + server.Addr() + ";\n"
	}
	config += "}\nserver { listen " + addr + "; location / { proxy_pass http://nodes; proxy_set_header Host $http_host; } } }\n"
	must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o644))
	nginx := exec.CommandContext(t.Context(), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "error.log")
	must(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addr); err == nil {
			must(t, conn.Close())
			return "http://" + addr
		}
	}
	t.Fatal("nginx does not listen")
	return ""
}

// follower is examples/remote, running.
type follower struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

func follow(t *testing.T, binary string, env []string, args ...string) follower {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = env
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // it has been killed
	})
	return follower{t: t, cmd: cmd, lines: bufio.NewScanner(out)}
}

// next returns the answers for two tenants, by tenant.
func (f follower) next() (lines []string) {
	f.t.Helper()
	for len(lines) < 2 && f.lines.Scan() {
		lines = append(lines, f.lines.Text())
	}
	if len(lines) < 2 {
		f.t.Fatalf("the program ended after %q", lines)
	}
	slices.Sort(lines)
	return lines
}

// followsThroughAnOutage runs a build of examples/remote against two nodes behind nginx.
func followsThroughAnOutage(t *testing.T, binary string) {
	program := proctest.Example(t)
	env := []string{"ACUAN_DATA_DIR=" + filepath.Join(t.TempDir(), "data")}
	first := program.Start(t, env)
	second := program.Start(t, env)
	acme := signIn(t, program, env, second, "acme")
	const set = proctest.Lists + "/value-sets"
	labelled := func(label string) string { return fmt.Sprintf(`"labels":[{"locale":"en","label":%q}]`, label) }
	acme.send(proctest.Post(set, "set", `{"key":"village","name":"Villages","overridePolicy":"tenant_override"}`))
	created := ask[struct{ Code struct{ ID string } }](acme, proctest.Post(set+"/village/codes", "code", `{"code":"2002",`+labelled("Kisam")+`}`))
	acme.send(proctest.Post(proctest.Lists+"/tenant-codes", "own",
		fmt.Sprintf(`{"valueSet":"village","code":"2002","baseCodeId":%q,%s}`, created.Data.Code.ID, labelled("Our Kisam"))))
	rename := func(label string) {
		call := proctest.Post(set+"/village/codes/2002", label, "{"+labelled(label)+"}")
		call.Method = http.MethodPatch
		acme.send(call)
	}

	token := strings.TrimSpace(program.Run(t, env, "token", "create", "--all-tenants", "--role", "reader"))
	client := []string{"HOME=" + t.TempDir(), "ACUAN_URL=" + balance(t, first, second), "ACUAN_TOKEN=" + token}
	running := follow(t, binary, client, "village", "2002", "acme", "globex")
	wantText(t, strings.Join(running.next(), "\n"), "acme: Our Kisam", "globex: Kisam")
	rename("Kuta")
	wantText(t, running.next()[1], "globex: Kuta")

	must(t, first.Stop())
	rename("Kuta Buluh")
	last := running.next()
	wantText(t, last[1], "globex: Kuta Buluh")

	second.Kill()
	must(t, running.cmd.Process.Kill())
	if again := follow(t, binary, client, "village", "2002", "acme", "globex").next(); !slices.Equal(again, last) {
		t.Errorf("after a restart without the server: got %q, want %q", again, last)
	}
}
