package httpapi

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
)

// A gzipPart is a piece of many responses that is compressed once, on first need.
// Deflate blocks that refer to nothing before them can follow each other in any order.
type gzipPart struct {
	plain    []byte
	deflated func() []byte
}

func newGzipPart(plain []byte) gzipPart {
	return gzipPart{plain: plain, deflated: sync.OnceValue(func() []byte {
		var out bytes.Buffer
		_ = flate.StatelessDeflate(&out, plain, false, nil) // a Buffer does not fail
		return bytes.Clone(out.Bytes())
	})}
}

// A partWriter writes a body of shared parts, and then an end of its own.
type partWriter interface {
	writePart(*gzipPart) error
	end(text []byte) error
}

type plainWriter struct{ to io.Writer }

func (w plainWriter) writePart(part *gzipPart) error { return w.end(part.plain) }

func (w plainWriter) end(text []byte) error {
	_, err := w.to.Write(text)
	return err
}

// gzipWriter frames deflated parts as RFC 1952 says.
type gzipWriter struct {
	to   io.Writer
	crc  uint32
	size uint32 // modulo 2^32
}

// gzipHeader names deflate, and no file, time or system.
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

func newGzipWriter(to io.Writer) *gzipWriter {
	_, _ = io.WriteString(to, gzipHeader) // the next write fails likewise
	return &gzipWriter{to: to}
}

func (w *gzipWriter) count(plain []byte) {
	w.crc = crc32.Update(w.crc, crc32.IEEETable, plain)
	w.size += uint32(len(plain))
}

func (w *gzipWriter) writePart(part *gzipPart) error {
	w.count(part.plain)
	_, err := w.to.Write(part.deflated())
	return err
}

func (w *gzipWriter) end(text []byte) error {
	w.count(text)
	if err := flate.StatelessDeflate(w.to, text, true, nil); err != nil {
		return err
	}
	return binary.Write(w.to, binary.LittleEndian, [2]uint32{w.crc, w.size})
}

// acceptsGzip reports whether the request names gzip with a weight above 0.
func acceptsGzip(r *http.Request) bool {
	for _, line := range r.Header["Accept-Encoding"] {
		for coding := range strings.SplitSeq(line, ",") {
			name, parameters, err := mime.ParseMediaType(coding)
			if err == nil && name == "gzip" {
				weight, err := strconv.ParseFloat(cmp.Or(parameters["q"], "1"), 64)
				return err == nil && weight > 0
			}
		}
	}
	return false
}
