package server

import (
	"bufio"
	"cmp"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/acuan/acuan/server/internal/limit"
)

// writeStep is the most that is written under one deadline.
const writeStep = 256 << 10

// response notes the status, and gives up on a client that does not read.
type response struct {
	http.ResponseWriter
	patience limit.Patience
	deadline time.Time
	status   int
	stream   bool // of HTTP/2
}

func (w *response) WriteHeader(status int) {
	w.ResponseWriter.WriteHeader(status)
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
}

func (w *response) Write(p []byte) (written int, err error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	defer w.clearStreamDeadline()
	for {
		step := p[written:min(len(p), written+writeStep)]
		began := time.Now()
		w.setDeadline(began, len(step))
		n, err := w.ResponseWriter.Write(step)
		w.patience.Spend(time.Since(began), n)
		written += n
		if err != nil || written == len(p) {
			return written, err
		}
	}
}

// setDeadline does nothing where a host's middleware hides the connection.
func (w *response) setDeadline(now time.Time, size int) {
	// Most responses are a few quick writes, for which one deadline does.
	deadline := w.patience.Deadline(now, size)
	if w.deadline.IsZero() || deadline.Sub(w.deadline).Abs() > w.patience.Max/16 {
		w.deadline = deadline
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(deadline)
	}
}

// clearStreamDeadline lifts a stream's deadline, which would end it even while nothing is written.
func (w *response) clearStreamDeadline() {
	if w.stream {
		w.deadline = time.Time{}
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(w.deadline)
	}
}

// Hijack implements [http.Hijacker].
func (w *response) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffer, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil {
		w.status = http.StatusSwitchingProtocols
	}
	return conn, buffer, err
}

// FlushError is what [http.ResponseController.Flush] calls.
func (w *response) FlushError() error {
	w.status = cmp.Or(w.status, http.StatusOK)
	w.setDeadline(time.Now(), 0)
	defer w.clearStreamDeadline()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Flush implements [http.Flusher].
func (w *response) Flush() { _ = w.FlushError() }

// Unwrap lets [http.ResponseController] reach the connection.
func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// requestBody gives up on a client that does not send.
type requestBody struct {
	io.ReadCloser
	conn     *http.ResponseController
	patience limit.Patience
	ended    bool
}

func (b *requestBody) Read(p []byte) (int, error) {
	if b.ended {
		return b.ReadCloser.Read(p)
	}
	began := time.Now()
	b.setDeadline(began)
	n, err := b.ReadCloser.Read(p)
	b.patience.Spend(time.Since(began), n)
	b.ended = err != nil
	if err == io.EOF {
		// net/http now watches the connection, and a deadline would cancel the request's context.
		_ = b.conn.SetReadDeadline(time.Time{})
	}
	return n, err
}

func (b *requestBody) setDeadline(now time.Time) {
	_ = b.conn.SetReadDeadline(b.patience.Deadline(now, 0))
}
