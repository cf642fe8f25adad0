package idempotency

import (
	"errors"
	"net/http"
	"reflect"
	"time"
)

var errBypassed = errors.New("idempotency: the handler wrote past the middleware's ResponseWriter, " +
	"so its response cannot be held back or replayed; use package ginidem or echoidem")

// execute runs the handler, ends the run according to its answer, and only then sends that answer.
func (e *Engine) execute(w http.ResponseWriter, r *http.Request, next http.Handler, run *run, body *spool) {
	rec := newRecorder(w, r, run)
	defer rec.close()
	if run.transactional {
		defer run.lingerAfter(r.Context())()
	}
	returned := false
	defer func() {
		if !returned { // a panic, which goes on to the outer middleware
			rec.abandon()
		}
	}()
	rec.request.serve(run, next, rec, r, body)
	returned = true

	var refusal *Error
	switch {
	case rec.failed && (rec.status == 0 || rec.succeeded()):
		rec.abandon()
	case rec.status == 0 && !rec.hijacked:
		refusal = rec.finishUnanswered()
	default:
		refusal = rec.finish()
	}
	if refusal != nil {
		rec.restoreHeaders()
		e.writeError(w, r, refusal)
	}
}

// finish commits or rolls back by the status, and sends the response unless it returns a refusal.
func (rec *recorder) finish() *Error {
	run := rec.run
	unsendable := rec.incomplete && !rec.streaming // the disk failed under a large response
	var refusal *Error
	switch {
	case rec.timedOut:
		run.endUnanswered(Failed)
	case !rec.succeeded() && run.isKept():
		refusal = run.commitFailure(rec.result())
	case !rec.succeeded():
		run.rollBack()
	case rec.streaming && !rec.hijacked && run.Err() != nil && run.transactional && !run.isKept():
		refusal = newError(Unavailable, run.Err()) // the handler may have stopped halfway
		run.rollBack()
	case unsendable && run.transactional && !run.isKept():
		run.rollBack()
	default:
		refusal = run.commit(rec.result())
	}

	switch {
	case rec.hijacked:
	case rec.streaming && refusal != nil:
		breakConnection(rec.w)
		panic(http.ErrAbortHandler)
	case rec.streaming:
	case refusal != nil:
		return refusal
	case unsendable:
		run.engine.config.Logger.ErrorContext(run, "idempotency: holding a large response failed", "error", errSpool)
		return newError(Unavailable, errSpool)
	default:
		_ = rec.send() // fails only if the client has gone
	}
	return nil
}

// abandon ends a run whose handler panicked, or left its error to a framework.
func (rec *recorder) abandon() {
	run := rec.run
	successSent := rec.streaming && rec.succeeded()
	switch {
	case successSent && !run.transactional:
		_ = run.commit(nil) // nothing can undo the effect
	case run.isKept():
		run.spendKey(Failed)
	default:
		run.rollBack()
	}
	switch {
	case successSent:
		breakConnection(rec.w)
	case rec.status != 0 || !rec.failed:
		rec.restoreHeaders()
	}
}

// finishUnanswered ends a run whose handler returned without writing to the recorder.
func (rec *recorder) finishUnanswered() *Error {
	run := rec.run
	if status := statusWritten(rec.w); status != 0 {
		// The client may have that answer already, so the outcome must agree with it.
		if isSuccess(status) || run.isKept() {
			_ = run.commit(nil)
		} else {
			run.rollBack()
		}
		breakConnection(rec.w)
		panic(errBypassed)
	}
	run.engine.config.Logger.ErrorContext(run, "idempotency: a handler returned without writing a response", "rolled_back", run.transactional)
	run.endUnanswered(Outcome(NoResponse))
	return newError(NoResponse, nil)
}

// statusWritten returns the status that a framework's own writer has sent, or 0.
// This package imports no framework, so it knows their writers by shape.
func statusWritten(w http.ResponseWriter) int {
	type ginWriter interface {
		Written() bool
		Status() int
	}
	if gin, ok := w.(ginWriter); ok && gin.Written() {
		return gin.Status()
	}
	if echo := reflect.Indirect(reflect.ValueOf(w)); echo.Kind() == reflect.Struct {
		committed, status := echo.FieldByName("Committed"), echo.FieldByName("Status")
		if committed.Kind() == reflect.Bool && committed.Bool() && status.CanInt() {
			return int(status.Int())
		}
	}
	if wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter }); ok {
		return statusWritten(wrapper.Unwrap())
	}
	return 0
}

// breakConnection keeps the client from taking a response for complete. A panic is not enough,
// since recovery middleware ends the response in good order.
func breakConnection(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0)) // a writer without a connection has none
}

// canBreakConnection looks for the deadline that breakConnection needs, as http.ResponseController does.
func canBreakConnection(w http.ResponseWriter) bool {
	switch w := w.(type) {
	case interface{ SetWriteDeadline(time.Time) error }:
		return true
	case interface{ Unwrap() http.ResponseWriter }:
		return canBreakConnection(w.Unwrap())
	}
	return false
}
