package idempotency

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/acuan/acuan/idempotency/internal/adapter"
)

var errResponseOver = errors.New("idempotency: the middleware has already sent the response")

// A recorder holds a handler's response back until its record is stored. A handler that
// flushes turns it into a stream, of which a copy is kept.
type recorder struct {
	w       http.ResponseWriter
	run     *run
	client  context.Context
	outer   []headerField
	request requestCopy

	status int
	body   spool
	edits  []byte // to the headers, fixed when a stream begins

	streaming     bool
	hijacked      bool
	failed        bool // the handler has left an error to its framework
	timedOut      bool // an http.TimeoutHandler has answered for a handler that still runs
	closed        bool // the middleware has returned
	incomplete    bool // the copy is not the whole response
	stopFollowing func() bool
}

var (
	_ adapter.Recorder = (*recorder)(nil)
	_ http.Flusher     = (*recorder)(nil)
	_ http.Hijacker    = (*recorder)(nil)
)

func newRecorder(w http.ResponseWriter, r *http.Request, run *run) *recorder {
	config := &run.engine.config
	rec := &recorder{w: w, run: run, client: r.Context(), body: spool{memoryLimit: config.MaxResponseBytes, dir: config.TempDir}}
	rec.outer = make([]headerField, 0, len(w.Header()))
	for name, lines := range w.Header() {
		rec.outer = append(rec.outer, headerField{name, lines})
	}
	return rec
}

func (rec *recorder) Header() http.Header { return rec.w.Header() }

func (rec *recorder) Fail() { rec.failed = true }

func (rec *recorder) Kept() bool { return rec.run.isKept() && !rec.succeeded() }

// Unwrap lets an http.ResponseController reach the connection's deadlines.
func (rec *recorder) Unwrap() http.ResponseWriter { return rec.w }

func (rec *recorder) WriteHeader(status int) {
	switch {
	case rec.status != 0, rec.closed:
	case status < 100 || status > 999:
		panic(fmt.Sprintf("invalid WriteHeader code %d", status))
	case status < 200 && status != http.StatusSwitchingProtocols:
		rec.w.WriteHeader(status)
	default:
		rec.status = status
	}
}

func (rec *recorder) Write(p []byte) (n int, err error) {
	rec.WriteHeader(http.StatusOK)
	if rec.hijacked {
		return 0, http.ErrHijacked
	}
	if rec.closed {
		return 0, errResponseOver
	}
	if rec.status == http.StatusServiceUnavailable && rec.body.size == 0 {
		rec.timedOut = isWritingTimeout()
	}
	if rec.streaming && (rec.incomplete || rec.body.size+int64(len(p)) > rec.body.memoryLimit) {
		rec.incomplete = true
	} else {
		n, err = rec.body.Write(p)
	}
	if rec.streaming {
		n, err = rec.w.Write(p)
	}
	rec.incomplete = rec.incomplete || err != nil
	return n, err
}

func (rec *recorder) Flush() { _ = rec.FlushError() }

// FlushError is what http.ResponseController.Flush calls.
func (rec *recorder) FlushError() error {
	rec.WriteHeader(http.StatusOK)
	if rec.hijacked {
		return http.ErrHijacked
	}
	if rec.closed {
		return errResponseOver
	}
	if !rec.streaming {
		if !rec.mayStream() {
			return nil
		}
		if rec.incomplete {
			return errSpool
		}
		rec.edits = appendHeaderEdits(nil, rec.outer, rec.Header())
		// Without a length, the client cannot take the stream for complete before it is recorded.
		rec.Header().Del("Content-Length")
		rec.beginStream()
		if err := rec.send(); err != nil {
			rec.incomplete = true
			return err
		}
	}
	return http.NewResponseController(rec.w).Flush()
}

// mayStream reports whether a response that is sent before its record could still be taken back.
func (rec *recorder) mayStream() bool {
	isRedirect := isSuccess(rec.status) && rec.status >= http.StatusMultipleChoices
	if rec.status == http.StatusNoContent || isRedirect {
		return false // a client acts on the headers alone
	}
	hasConnection := rec.client.Value(http.ServerContextKey) != nil
	return !rec.run.transactional || !hasConnection || canBreakConnection(rec.w)
}

func (rec *recorder) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if rec.status == http.StatusSwitchingProtocols && !rec.streaming {
		rec.w.WriteHeader(rec.status)
	}
	conn, buffered, err := http.NewResponseController(rec.w).Hijack()
	if err == nil {
		rec.hijacked, rec.incomplete = true, true
		rec.beginStream()
	}
	return conn, buffered, err
}

// beginStream lets the handler learn when its client goes, since a stream may have no other end.
func (rec *recorder) beginStream() {
	if !rec.streaming {
		rec.streaming = true
		rec.stopFollowing = rec.run.follow(rec.client)
	}
}

func (rec *recorder) send() error {
	rec.w.WriteHeader(rec.status)
	return rec.body.writeTo(rec.w)
}

func (rec *recorder) succeeded() bool { return rec.hijacked || isSuccess(rec.status) }

// result returns the response as it is stored, or nothing if it cannot be replayed.
func (rec *recorder) result() []byte {
	if rec.incomplete || rec.body.file != nil || (rec.streaming && rec.run.Err() != nil) {
		return nil
	}
	if rec.streaming {
		return encodeResponse(rec.status, rec.edits, rec.body.head)
	}
	var buf [256]byte
	return encodeResponse(rec.status, appendHeaderEdits(buf[:0], rec.outer, rec.Header()), rec.body.head)
}

// restoreHeaders takes back the handler's headers, when its response is not to be sent.
func (rec *recorder) restoreHeaders() {
	h := rec.Header()
	clear(h)
	for _, field := range rec.outer {
		h[field.name] = field.lines
	}
}

func (rec *recorder) close() {
	rec.closed = true
	if rec.streaming {
		rec.stopFollowing()
	}
	rec.body.discard()
}
