package idempotency

import "runtime"

// isWritingTimeout reports whether its caller's Write comes from an http.TimeoutHandler that has
// given up on its handler, which then goes on running. Only the stack tells that from a 503 of
// the handler's own: TimeoutHandler sends its message by io.WriteString, and the handler's by Write.
func isWritingTimeout() bool {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	callee := ""
	for {
		frame, more := frames.Next()
		if frame.Function == "net/http.(*timeoutHandler).ServeHTTP" {
			return callee == "io.WriteString"
		}
		if !more {
			return false
		}
		callee = frame.Function
	}
}
