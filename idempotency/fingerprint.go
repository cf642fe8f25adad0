package idempotency

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// maxParts bounds the memory for comparing a multipart body; one with more is compared by its bytes.
const maxParts = 10_000

// fingerprint sums up what a request asks for: its method, path, query and body.
func fingerprint(r *http.Request, body *spool) (Digest, error) {
	// http.StripPrefix can give two routes one URL.Path, so the path as sent counts too.
	sentPath, _, _ := strings.Cut(r.RequestURI, "?")
	if sentPath == "" { // a request that no server has read
		sentPath = r.URL.EscapedPath()
	} else if sentPath[0] != '/' { // the absolute form, as sent to a proxy
		if u, err := url.ParseRequestURI(sentPath); err == nil {
			sentPath = u.EscapedPath()
		}
	}
	form, sum, err := bodyDigest(r, body)
	var buf [256]byte
	fields := appendFields(buf[:0], r.Method, sentPath, r.URL.Path, sortedQuery(r.URL.RawQuery), form)
	return digestOf(append(fields, sum[:]...)), err
}

func sortedQuery(raw string) string {
	if raw == "" {
		return ""
	}
	values, err := url.ParseQuery(raw)
	if err != nil {
		return raw
	}
	return values.Encode()
}

// bodyDigest sums a body in the form that its media type calls for, and names the form.
// A body that is not what it claims to be is summed by its bytes: the handler refuses it.
func bodyDigest(r *http.Request, body *spool) (form string, sum Digest, err error) {
	if body.size == 0 && hasParsedForm(r) {
		sum, err = parsedFormDigest(r)
		return "form", sum, err
	}
	contentType := r.Header.Get("Content-Type")
	switch media := mediaType(contentType); {
	case body.size == 0:
	case media == "" || isJSON(media):
		if sum, ok := jsonDigest(body); ok {
			return "json", sum, nil
		}
	case strings.HasPrefix(media, "multipart/"):
		if sum, ok := multipartDigest(body, contentType); ok {
			return "multipart", sum, nil
		}
	}
	if body.file == nil {
		return "bytes", digestOf(body.head), nil
	}
	sum, err = streamDigest(body.open())
	return "bytes", sum, err
}

func mediaType(contentType string) string {
	media, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

func isJSON(media string) bool {
	return media == "application/json" || strings.HasSuffix(media, "+json")
}

// copyBuffers saves a buffer for each part of a form; see BenchmarkReplay.
var copyBuffers = sync.Pool{New: func() any { return new([diskBuffer]byte) }}

func streamDigest(r io.Reader) (Digest, error) {
	buf, _ := copyBuffers.Get().(*[diskBuffer]byte)
	defer copyBuffers.Put(buf)
	h := sha256.New()
	_, err := io.CopyBuffer(h, r, buf[:])
	return Digest(h.Sum(nil)), err
}

// multipartDigest sums the parts without their boundary. The fields of a form may come in
// any order, except those that share a name.
func multipartDigest(body *spool, contentType string) (Digest, bool) {
	media, params, err := mime.ParseMediaType(contentType)
	if err != nil {
		return Digest{}, false
	}
	type field struct{ name, sum Digest }
	var fields []field
	parts := multipart.NewReader(body.open(), params["boundary"])
	for len(fields) <= maxParts {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a body that breaks off gives a wrapped io.EOF
			slices.SortStableFunc(fields, func(a, b field) int { return bytes.Compare(a.name[:], b.name[:]) })
			all := appendFields(nil, media)
			for _, f := range fields {
				all = append(all, f.sum[:]...)
			}
			return digestOf(all), len(fields) > 0
		}
		if err != nil {
			break
		}
		var f field
		f.sum, err = partDigest(part.Header, part)
		if err != nil {
			break
		}
		if media == "multipart/form-data" {
			f.name = digestOf([]byte(part.FormName()))
		}
		fields = append(fields, f)
	}
	return Digest{}, false
}

func partDigest(header textproto.MIMEHeader, content io.Reader) (Digest, error) {
	sum, err := streamDigest(content)
	return digestOf(append(sum[:], url.Values(header).Encode()...)), err
}

// hasParsedForm reports whether outer middleware, such as a CSRF check, has read the body as a form.
func hasParsedForm(r *http.Request) bool {
	return len(r.PostForm) > 0 || (r.MultipartForm != nil && len(r.MultipartForm.File) > 0)
}

func parsedFormDigest(r *http.Request) (Digest, error) {
	all := appendFields(nil, r.PostForm.Encode())
	if r.MultipartForm == nil {
		return digestOf(all), nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.MultipartForm.File)) {
		for _, upload := range r.MultipartForm.File[name] {
			file, err := upload.Open()
			if err != nil {
				return Digest{}, fmt.Errorf("opening the upload %q: %w", name, err)
			}
			sum, err := partDigest(upload.Header, file)
			if err := errors.Join(err, file.Close()); err != nil {
				return Digest{}, fmt.Errorf("reading the upload %q: %w", name, err)
			}
			all = append(all, sum[:]...)
		}
	}
	return digestOf(all), nil
}
