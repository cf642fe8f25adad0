package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

func init() { register("G6", growthOfCommands) }

// growthOfCommands times the example program on its embedded PostgreSQL, each
// command from start to exit.
func growthOfCommands(b *B) {
	b.Cleanup(proctest.Cleanup)
	program := proctest.Example(b)
	run := func(codes int) []step {
		dir := b.TempDir()
		b.Must(os.Chmod(dir, 0o755))
		env, path := []string{"ACUAN_DATA_DIR=" + filepath.Join(dir, "data")}, filepath.Join(dir, "list.csv")
		file := []byte("code,name\n")
		for i := range codes {
			file = fmt.Appendf(file, "C%d,Name of number %d\n", i, i)
		}
		b.Must(os.WriteFile(path, file, 0o600))
		var server *proctest.Server
		start := func() error { server = program.Start(b, env); return nil }
		command := func(args ...string) func() error { return func() error { program.Run(b, env, args...); return nil } }
		steps := []step{
			b.once("start the server for the first time", 1, start),
			b.once("run import --commit", 100, command("import", "list", path, "--create", "--commit")),
			b.once("run resolve", 100, command("resolve", "list", "C1")),
			b.once("run export", 100, command("export", "list", "--output", filepath.Join(dir, "out.csv"))),
		}
		token := strings.TrimSpace(program.Run(b, env, "token", "create", "--tenant", "acme", "--role", "steward"))
		b.Must(server.Stop())
		steps = append(steps, b.once("run token list with the server down", 1, command("token", "list")), b.once("start the server again", 1, start))
		defer server.Kill()

		form, err := formBody(file, "")
		b.Must(err)
		api := apiClient{url: server.URL(), token: token}
		get := func(target string) func() error { return api.op("GET", target, apiBody{}) }
		return append(steps,
			b.once("GET a code for the first time", 100, get("/resolve?valueSet=list&code=C1")),
			b.once("GET the resolved list", 100, get("/tenant-codes?valueSet=list&mode=resolved")),
			b.warm("GET a page of stored codes", 1, get("/value-sets/list/codes")),
			b.once("GET an xlsx export", 100, get("/value-sets/list/export?format=xlsx")),
			b.once("POST the file for a dry run", 100, api.op("POST", "/value-sets/list/imports", form)))
	}
	b.growth("100,000 against 1,000 codes", run(1000), run(100_000))
}
