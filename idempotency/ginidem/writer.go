package ginidem

import (
	"bufio"
	"cmp"
	"net"
	"net/http"

	"github.com/gin-gonic/gin"
)

// notWritten is the size that gin reports before the status is sent.
const notWritten = -1

// A writer is a gin.ResponseWriter on the engine's recorder.
// Like gin's own, it lets the status change until the body begins.
type writer struct {
	gin.ResponseWriter // the outer one, for the headers, CloseNotify and Pusher
	recorder           http.ResponseWriter
	status             int // 0 until a handler sets it
	size               int
}

func (w *writer) Status() int   { return cmp.Or(w.status, w.ResponseWriter.Status()) }
func (w *writer) Size() int     { return w.size }
func (w *writer) Written() bool { return w.size != notWritten }

func (w *writer) Unwrap() http.ResponseWriter { return w.recorder }

func (w *writer) WriteHeader(status int) {
	if status > 0 && !w.Written() {
		w.status = status
	}
}

func (w *writer) WriteHeaderNow() {
	if !w.Written() {
		w.size = 0
		w.recorder.WriteHeader(w.Status())
	}
}

func (w *writer) Write(p []byte) (int, error) {
	w.WriteHeaderNow()
	n, err := w.recorder.Write(p)
	w.size += n
	return n, err
}

func (w *writer) WriteString(s string) (int, error) { return w.Write([]byte(s)) }

func (w *writer) Flush() {
	w.WriteHeaderNow()
	_ = http.NewResponseController(w.recorder).Flush() // gin's Flush reports nothing either
}

func (w *writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.size = max(w.size, 0)
	return http.NewResponseController(w.recorder).Hijack()
}
