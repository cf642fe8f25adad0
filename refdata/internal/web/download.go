package web

import (
	"iter"
	"mime"
	"net/http"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

// Download answers with a list as a file. It returns an error only while nothing has
// been sent, so the caller can still answer with it. After that it aborts the response,
// so that no client takes part of a list for the whole, and gives log the cause unless
// the client has gone.
func Download(w http.ResponseWriter, format listfile.Format, set refdata.ValueSet, codes iter.Seq[refdata.Code], log func(error)) error {
	file := &file{w: w, contentType: format.ContentType(), name: format.FileName(set.Key)}
	err := listfile.Write(file, format, set, codes)
	if err == nil || !file.begun {
		return err
	}
	if !file.clientGone {
		log(err)
	}
	panic(http.ErrAbortHandler)
}

// A file sets its headers with its first byte.
type file struct {
	w                 http.ResponseWriter
	contentType, name string
	begun, clientGone bool
}

func (f *file) Write(p []byte) (int, error) {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", f.contentType)
		f.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
	}
	n, err := f.w.Write(p)
	f.clientGone = err != nil
	return n, err
}
