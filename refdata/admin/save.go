package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/correlation"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/web"
)

const (
	maxFormBytes = 10 << 20 // the most that net/http parses
	uploadMemory = 1 << 20  // a larger upload goes to a temporary file
)

// maxFileBytes is the size of the largest file that the page's import takes.
func (v *visit) maxFileBytes() int64 {
	if v.ownImports {
		return web.TenantFileBytes
	}
	return refdata.MaxImportBytes
}

func (v *visit) readForm(withFile bool) (err error) {
	limit := int64(maxFormBytes)
	tooLarge := pageError{http.StatusRequestEntityTooLarge, "The form is larger than 10 MiB."}
	if withFile {
		limit = v.maxFileBytes() + uploadMemory
		tooLarge.message = fmt.Sprintf("The file is larger than %d MiB, the most that one import takes.", v.maxFileBytes()>>20)
	}
	if v.r.ContentLength > limit {
		return tooLarge
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	if withFile {
		err = v.r.ParseMultipartForm(uploadMemory)
	} else {
		err = v.r.ParseForm()
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if _, ourDisk := errors.AsType[*fs.PathError](err); ourDisk {
		return err
	}
	if err != nil {
		return pageError{http.StatusBadRequest, "The form did not arrive whole. Send it again."}
	}
	v.input = newInput(v.r.PostForm)
	if v.set != nil {
		v.input.attributes = attributesOf(*v.set)
	}
	switch {
	case withFile && v.upload() == nil:
		return pageError{http.StatusBadRequest, "Choose a file first."}
	case withFile && v.upload().Size > v.maxFileBytes():
		return tooLarge
	case withFile && len(v.r.MultipartForm.File["file"]) > 1:
		return pageError{http.StatusBadRequest, "An import takes one file, with the whole list in it."}
	}
	return nil
}

func (v *visit) upload() *multipart.FileHeader {
	if form := v.r.MultipartForm; form != nil && len(form.File["file"]) > 0 {
		return form.File["file"][0]
	}
	return nil
}

func (v *visit) removeUploads() {
	if form := v.r.MultipartForm; form != nil {
		if err := form.RemoveAll(); err != nil {
			v.config.Logger.WarnContext(v.ctx, "admin: removing an upload failed", "error", err)
		}
	}
}

// A submission is what makes two posts under one key the same.
type submission struct {
	Path         string
	Query, Form  url.Values
	FileChecksum []byte
}

// saveOnce runs save in the transaction that records the form's key. A repeated
// post gets the first one's answer.
func (v *visit) saveOnce(permission access.Permission, save saver) (next string, err error) {
	sent := submission{Path: v.path, Query: v.query, Form: v.r.PostForm}
	if upload := v.upload(); upload != nil {
		sent.FileChecksum, err = checksum(upload)
		if err != nil {
			return "", err
		}
	}
	op := idempotency.Operation{Scope: idempotency.BuildDeterministicKey("admin", v.who.TenantID, v.who.Subject), Key: v.input.key}
	mutation := web.Mutation{Service: v.service}
	if permission.ChangesTenant() {
		mutation.Tenant = v.who.TenantID
	}
	work := func(ctx context.Context, _ submission) (string, error) {
		service, err := mutation.Bind(ctx)
		if err != nil {
			return "", err
		}
		bound := *v
		bound.ctx = ctx
		bound.service = service
		return save(&bound)
	}
	// The second click of two makes the browser drop the first request.
	ctx := context.WithoutCancel(v.ctx)
	err = mutation.Run(ctx, func(ctx context.Context) (err error) {
		next, _, err = idempotency.Do(ctx, v.engine, op, sent, work)
		return err
	})
	return next, err
}

func checksum(upload *multipart.FileHeader) ([]byte, error) {
	file, err := upload.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}

// actor ties a change's audit record and event to the id that a host has given
// the request, or else to the form's key.
func (v *visit) actor() refdata.Actor {
	return v.who.Actor(cmp.Or(v.w.Header().Get(correlation.Header), v.input.key))
}

// unlessStale is the Service for a change to the record that the form showed.
func (v *visit) unlessStale() *refdata.Service { return v.service.IfVersion(v.input.version) }

// savedIfNew is the notice after an edit. The Service keeps the version of a record that it did not change.
func (v *visit) savedIfNew(version int64) string {
	if version == v.input.version {
		return unchanged
	}
	return saved
}
