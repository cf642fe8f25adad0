package httpapi

import (
	"fmt"
	"net/http"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
)

// compressFrom is the size, in bytes, from which an answer is worth compressing.
const compressFrom = 4 << 10

// A compressor wraps a handler so that its large answers are sent as gzip.
type compressor func(http.Handler) http.HandlerFunc

func newCompressor() (compressor, error) {
	wrap, err := gzhttp.NewWrapper(gzhttp.MinSize(compressFrom), gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	if err != nil {
		return nil, fmt.Errorf("compression: %w", err)
	}
	return wrap, nil
}

// answer runs a handler, with its reply or refusal compressed if the client accepts that.
// A resolved list is left alone, since it is compressed once for all who ask, and so are layers.
func (c *call) answer(handle handler) {
	if c.resolved || c.route.forRemote || c.r.Header["Accept-Encoding"] == nil {
		c.run(handle)
		return
	}
	c.compress(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		c.w = w
		c.run(handle)
	})).ServeHTTP(c.w, c.r)
}

func (c *call) run(handle handler) {
	if err := handle(c); err != nil {
		c.refuse(err)
	}
}
