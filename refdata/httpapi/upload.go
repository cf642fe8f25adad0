package httpapi

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

func hasMediaType(r *http.Request, want string) bool {
	media, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(media), want)
}

func isForm(r *http.Request) bool { return hasMediaType(r, "multipart/form-data") }

// readList parses the list that a request brings, as JSON or as a file in a form.
func (c *call) readList() (refdata.ImportInput, error) {
	if !isForm(c.r) {
		in, err := parse[refdata.ImportInput](c)
		c.body = nil // up to 200 MiB that the dry run has no more use for
		return in, err
	}
	form := uploadForm{tempDir: c.config.TempDir}
	defer form.discard()
	if err := form.read(c.r); err != nil {
		return refdata.ImportInput{}, err
	}
	options, err := form.options.For(c.ctx(), c.service, c.valueSet)
	if err != nil {
		return refdata.ImportInput{}, err
	}
	return listfile.Read(c.ctx(), listfile.File{Name: form.fileName, Data: form.content.file, Size: form.content.size}, options)
}

// uploadForm is the parts of a form that brings a file to import.
type uploadForm struct {
	tempDir  string
	fileName string
	content  *tempFile
	options  listfile.Options
}

func (f *uploadForm) discard() {
	if f.content != nil {
		f.content.discard()
	}
}

func (f *uploadForm) read(r *http.Request) error {
	parts, err := r.MultipartReader()
	if err != nil {
		return malformedForm(err)
	}
	seen := map[string]bool{}
	for {
		part, err := parts.NextPart()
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
		if err := f.readPart(part); err != nil {
			return err
		}
	}
	if f.content == nil {
		return invalid("file", "is required")
	}
	return nil
}

func (f *uploadForm) readPart(part *multipart.Part) (err error) {
	switch part.FormName() {
	case "file":
		f.fileName = part.FileName()
		f.content, err = spool(f.tempDir, part)
		if errors.Is(err, refdata.ErrInvalid) {
			return malformedForm(io.ErrUnexpectedEOF)
		}
		return err
	case "mapping":
		text, err := readField(part)
		if err == nil {
			f.options.Mapping, err = listfile.ParseMapping(text)
		}
		return err
	case "sourceProvenance":
		text, err := readField(part)
		f.options.SourceProvenance = string(text)
		return err
	}
	return invalid("body", "has the part %.64q; the parts are file, mapping and sourceProvenance", part.FormName())
}

func readField(part *multipart.Part) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(part, smallBody+1))
	if err != nil {
		return nil, malformedForm(err)
	}
	if len(text) > smallBody {
		return nil, invalid(part.FormName(), "must be at most %d bytes", smallBody)
	}
	return text, nil
}

func malformedForm(err error) error {
	return invalid("body", "is not a whole multipart form: %.200s", err.Error())
}
