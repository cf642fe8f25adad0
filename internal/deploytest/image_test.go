//go:build deploy && linux

package deploytest

import (
	"bytes"
	"encoding/json"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

const imageUser = 65532

// No container engine is needed: the Dockerfile's own commands fill a folder, and the
// binary runs with that as its root. It has no shell, time zones, passwd file or libc.
func TestTheImagesFilesAreEnoughToServe(t *testing.T) {
	t.Parallel()
	root := openFolder(t)
	dockerfile := strings.ReplaceAll(readPage(t, "Dockerfile"), "\\\n", "")
	for _, run := range regexp.MustCompile(`(?m)^RUN (?:--mount\S+ +)*(.*)`).FindAllStringSubmatch(dockerfile, -1) {
		tool(t, inCheckout(t, "."), nil, "bash", "-ec", strings.ReplaceAll(run[1], "/image", root))
	}
	acuan := proctest.Program{Path: "/acuan", Prepare: func(cmd *exec.Cmd) { confine(cmd, root) }}
	wantText(t, acuan.Run(t, nil, "version"), "acuan", "linux/")

	pool := pgtest.Private(t, pgtest.Options{}).New(t)
	env := []string{"DATABASE_URL=" + pgtest.URLVia(pool, pgtest.Addr(pool))}
	acuan.Run(t, env, "migrate")
	u := signIn(t, acuan, env, acuan.Start(t, env), "acme")
	u.send(proctest.Post(proctest.Lists+"/value-sets", "create", `{"key":"colour","name":"Colours","timeZone":"Asia/Jakarta"}`))

	// This much goes through a temporary file.
	checked := u.upload("colour", "code,label_en\nG,Green\n"+strings.Repeat("\n", 2<<20))
	acuan.Run(t, env, "commit", "colour", checked)
	wantText(t, acuan.Run(t, env, "resolve", "colour", "G", "--as-of", "2026"), "Green")
}

// confine runs a command as the image's user, with root as its root folder.
func confine(cmd *exec.Cmd, root string) {
	cmd.Dir = "/"
	cmd.Env = append(cmd.Env, "TMPDIR=", "HOME=/")
	attributes := cmd.SysProcAttr
	attributes.Chroot = root
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: imageUser, Gid: imageUser}
		return
	}
	attributes.Cloneflags = syscall.CLONE_NEWUSER
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: imageUser, HostID: os.Geteuid(), Size: 1}}
}

// upload makes a dry run of a CSV file, and returns the import's id.
func (u user) upload(set, csv string) string {
	u.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", set+".csv")
	must(u.t, err)
	_, err = file.Write([]byte(csv))
	must(u.t, err)
	must(u.t, form.Close())

	request, err := http.NewRequest(http.MethodPost, u.URL+proctest.Lists+"/value-sets/"+set+"/imports", &body)
	must(u.t, err)
	request.Header.Set("Authorization", "Bearer "+u.Token)
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Header.Set("Idempotency-Key", "upload-"+set)
	response, err := u.HTTP.Do(request)
	must(u.t, err)
	defer response.Body.Close()
	var reply struct {
		Data  struct{ Import struct{ ID string } }
		Error json.RawMessage
	}
	must(u.t, json.NewDecoder(response.Body).Decode(&reply))
	if response.StatusCode != http.StatusOK {
		u.t.Fatalf("the upload got %s: %s", response.Status, reply.Error)
	}
	return reply.Data.Import.ID
}
