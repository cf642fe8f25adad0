package main

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/acuan/acuan/idempotency"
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

		var form bytes.Buffer
		writer := multipart.NewWriter(&form)
		part, err := writer.CreateFormFile("file", "list.csv")
		b.Must(err)
		b.Must(errorOf(part.Write(file)))
		b.Must(writer.Close())
		call := func(method, target, contentType string, body []byte) func() error {
			return func() error { return callAPI(server.URL(), token, method, target, contentType, body) }
		}
		return append(steps,
			b.once("GET a code for the first time", 100, call("GET", "/resolve?valueSet=list&code=C1", "", nil)),
			b.once("GET the resolved list", 100, call("GET", "/tenant-codes?valueSet=list&mode=resolved", "", nil)),
			b.warm("GET a page of stored codes", 1, call("GET", "/value-sets/list/codes", "", nil)),
			b.once("GET an xlsx export", 100, call("GET", "/value-sets/list/export?format=xlsx", "", nil)),
			b.once("POST the file for a dry run", 100, call("POST", "/value-sets/list/imports", writer.FormDataContentType(), form.Bytes())))
	}
	b.growth("100,000 against 1,000 codes", run(1000), run(100_000))
}

func callAPI(base, token, method, target, contentType string, body []byte) error {
	request, err := http.NewRequest(method, base+"/api/v1/reference-data"+target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set(idempotency.KeyHeader, idempotency.GenerateKey("bench"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, target, response.Status)
	}
	return errorOf(io.Copy(io.Discard, response.Body))
}
