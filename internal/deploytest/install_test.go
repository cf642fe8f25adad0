//go:build deploy && unix

package deploytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

const (
	account = "github.com/acuan"
	module  = account + "/acuan"
	nobody  = 65534
)

// tool runs go or git with the developer's own settings, and some more.
func tool(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	var stderr strings.Builder
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// publish tags a copy of the checkout in a local repository, and returns the settings
// with which go takes the module from there. They name a module cache of their own,
// filled from the usual one, so that this version is not remembered.
func publish(t *testing.T) []string {
	dir := t.TempDir()
	repository, config := filepath.Join(dir, "acuan.git"), filepath.Join(dir, "gitconfig")
	must(t, os.WriteFile(config, fmt.Appendf(nil,
		"[url \"file://%s\"]\ninsteadOf = https://%s\n[user]\nname = test\nemail = test@example.invalid\n", repository, module), 0o600))
	env := []string{"GIT_CONFIG_GLOBAL=" + config, "GIT_ALLOW_PROTOCOL=file"}
	// The history comes along, since the modules for frameworks name a commit of the main one.
	tool(t, dir, env, "git", "clone", "--bare", "--no-tags", "--single-branch", inCheckout(t, "."), repository)
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--allow-empty", "--message", "Release"}, {"tag", "v0.0.1"}} {
		tool(t, inCheckout(t, "."), append(env, "GIT_DIR="+repository, "GIT_WORK_TREE=."), "git", args...)
	}
	usual := func(name string) string { return tool(t, dir, nil, "go", "env", name) }
	return append(env, "GOPRIVATE="+account, "GOWORK=off", "GOFLAGS=-modcacherw -trimpath", "GOMODCACHE="+filepath.Join(dir, "modules"),
		"GOPROXY=file://"+usual("GOMODCACHE")+"/cache/download,"+usual("GOPROXY"))
}

// openFolder is one that an ordinary user can enter.
func openFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("", "acuan-install-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o755))
	return dir
}

// importsAndServes runs a binary with nothing but a home folder.
func importsAndServes(t *testing.T, binary string, as *syscall.Credential) {
	home := openFolder(t)
	must(t, os.WriteFile(filepath.Join(home, "colours.csv"), []byte("code,label_en\nR,Red\nG,Green\n"), 0o644))
	if as != nil {
		must(t, os.Chown(home, int(as.Uid), int(as.Gid)))
	}
	program := proctest.Program{Path: binary, Prepare: func(cmd *exec.Cmd) {
		cmd.Dir = home
		cmd.Env = append(cmd.Env, "HOME="+home, "ACUAN_DATA_DIR=")
		if as != nil {
			cmd.SysProcAttr.Credential = as
		}
	}}
	program.Run(t, nil, "import", "colour", "colours.csv", "--create", "--commit")
	signIn(t, program, nil, program.Start(t, nil), "acme").wantLabel("valueSet=colour&code=G", "Green")
}

func TestCopiedBinaryImportsAndServes(t *testing.T) {
	t.Parallel()
	built, copied := filepath.Join(t.TempDir(), "acuan"), filepath.Join(openFolder(t), "acuan")
	tool(t, inCheckout(t, "."), nil, "go", "build", "-buildvcs=false", "-o", built, "./server/cmd/acuan")
	tool(t, ".", nil, "install", "-m", "755", built, copied)
	must(t, os.Remove(built))
	importsAndServes(t, copied, nil)
	if os.Geteuid() == 0 {
		importsAndServes(t, copied, &syscall.Credential{Uid: nobody, Gid: nobody})
	}
}

func TestPublishedModule(t *testing.T) {
	t.Parallel()
	env := publish(t)

	t.Run("go install", func(t *testing.T) {
		bin := openFolder(t)
		tool(t, bin, append(env, "GOBIN="+bin), "go", "install", module+"/server/cmd/acuan@latest")
		importsAndServes(t, filepath.Join(bin, "acuan"), nil)
	})

	t.Run("a user of patch downloads only what it compiles", func(t *testing.T) {
		dir, cache := t.TempDir(), t.TempDir()
		env := slices.Concat(env, []string{"GOMODCACHE=" + cache})
		must(t, os.WriteFile(filepath.Join(dir, "user.go"), fmt.Appendf(nil, "package user\nimport _ %q\n", module+"/patch"), 0o600))
		tool(t, dir, env, "go", "mod", "init", "example.invalid/user")
		tool(t, dir, env, "go", "mod", "tidy")
		tool(t, dir, env, "go", "mod", "download")
		downloaded := tool(t, filepath.Join(cache, "cache", "download"), nil, "bash", "-c", `find . -name '*.zip' | sed 's,^./,,; s,/@v.*,,' | sort`)
		if want := "github.com/go-json-experiment/json\n" + module; downloaded != want {
			t.Errorf("it downloads:\n%s\nwant:\n%s", downloaded, want)
		}
	})

	t.Run("a new module follows a server through an outage", func(t *testing.T) {
		dir := t.TempDir()
		tool(t, dir, nil, "cp", inCheckout(t, "examples/remote/main.go"), ".")
		tool(t, dir, env, "go", "mod", "init", "example.invalid/user")
		tool(t, dir, env, "go", "get", module+"@latest")
		tool(t, dir, env, "go", "build", "-mod=mod", "-o", "follower", ".")
		followsThroughAnOutage(t, filepath.Join(dir, "follower"))
	})

	t.Run("a new module has every package and the README's code", func(t *testing.T) {
		imports := "package user\n"
		for path := range strings.FieldsSeq(tool(t, inCheckout(t, "."), nil, "go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")) {
			if !strings.Contains(path, "/internal/") {
				imports += fmt.Sprintf("import _ %q\n", path)
			}
		}
		wantText(t, imports, module+"/refdata", module+"/lock/pglock")
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "imports.go"), []byte(imports), 0o600))
		must(t, os.WriteFile(filepath.Join(dir, "readme.go"), []byte(readmeCode(t)), 0o600))
		tool(t, dir, env, "go", "mod", "init", "example.invalid/user")
		tool(t, dir, env, "go", "get", module+"@latest")
		tool(t, dir, env, "go", "build", "-mod=mod", ".")
	})
}
