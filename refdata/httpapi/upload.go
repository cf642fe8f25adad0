package httpapi

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

func isForm(r *http.Request) bool {
	media, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(media), "multipart/form-data")
}

// upload is the parts of a form that brings a file to import.
type upload struct {
	disk    *os.File
	file    listfile.File
	options listfile.Options
}

func dryRunUpload(c *call) (none refdata.DryRun, err error) {
	form, err := c.r.MultipartReader()
	if err != nil {
		return none, malformedForm(err)
	}
	disk, err := os.CreateTemp(c.config.TempDir, "acuan-upload-*")
	if err != nil {
		return none, fmt.Errorf("keeping an upload: %w", err)
	}
	// Where an open file can be removed, not even a killed process leaves it behind.
	if os.Remove(disk.Name()) != nil {
		defer func() { _ = os.Remove(disk.Name()) }()
	}
	defer func() { _ = disk.Close() }()
	u := upload{disk: disk}
	if err := u.read(form); err != nil {
		return none, err
	}
	return listfile.DryRun(c.ctx(), c.service, c.actor(), c.valueSet, u.file, u.options)
}

func (u *upload) read(form *multipart.Reader) error {
	seen := map[string]bool{}
	for {
		part, err := form.NextPart()
		if err == io.EOF { // a form that breaks off gives a wrapped io.EOF
			break
		}
		if err != nil {
			return malformedForm(err)
		}
		if seen[part.FormName()] {
			return invalid(part.FormName(), "is given more than once")
		}
		seen[part.FormName()] = true
		if err := u.readPart(part); err != nil {
			return err
		}
	}
	if !seen["file"] {
		return invalid("file", "is required")
	}
	return nil
}

func (u *upload) readPart(part *multipart.Part) error {
	switch part.FormName() {
	case "file":
		size, err := io.Copy(u.disk, part)
		if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
			return fmt.Errorf("keeping an upload: %w", err)
		}
		u.file = listfile.File{Name: part.FileName(), Data: u.disk, Size: size}
		return malformedForm(err)
	case "mapping":
		text, err := readField(part)
		if err == nil {
			u.options.Mapping, err = listfile.ParseMapping(text)
		}
		return err
	case "sourceProvenance":
		text, err := readField(part)
		u.options.SourceProvenance = string(text)
		return err
	}
	return invalid("body", "has the part %.64q; the parts are file, mapping and sourceProvenance", part.FormName())
}

func readField(part *multipart.Part) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(part, smallBody+1))
	if len(text) > smallBody {
		return nil, invalid(part.FormName(), "must be at most %d bytes", smallBody)
	}
	return text, malformedForm(err)
}

// malformedForm is nil if err is.
func malformedForm(err error) error {
	if err == nil {
		return nil
	}
	return invalid("body", "is not a whole multipart form: %.200s", err.Error())
}
