// Package adapter is what package idempotency shares with its stores and with the middleware
// for web frameworks. Only packages under idempotency may import it. Those for frameworks are
// modules of their own and may be of an older version, so add to this package but change nothing.
package adapter

import (
	"context"
	"net/http"
)

// A Recorder is the writer that a guarded handler gets.
type Recorder interface {
	http.ResponseWriter
	// Fail says that the handler has reported an error, which the framework answers after the
	// middleware has returned. The work is rolled back, and a success that it wrote is not sent.
	Fail()
	// Kept reports whether the handler has called idempotency.Keep, and has not begun to write a success.
	// Then the error's answer is to be written here, in place of a call of Fail.
	Kept() bool
}

// WorkKey names the work's context among a framework's own values. A *gin.Context is a
// context too, but by default it shows only those values, and they have strings as keys.
const WorkKey = "acuan/idempotency"

// Value is ctx.Value, which also looks in the context under [WorkKey].
func Value(ctx context.Context, key any) any {
	if value := ctx.Value(key); value != nil {
		return value
	}
	if work, ok := ctx.Value(WorkKey).(context.Context); ok {
		return work.Value(key)
	}
	return nil
}
