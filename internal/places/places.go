// Package places lets a request that has to wait give its places among the
// running requests to others meanwhile. The server provides them, and its handlers use them.
package places

import "context"

// Places are what a request holds so that it may use a pooled connection.
// Only the request's own goroutine may call the methods.
type Places interface {
	// StepAside gives the places up.
	StepAside()
	// StepBack waits for them again, and reports whether it got them in time.
	StepBack() bool
}

// Key is the context key of a request's [Places].
type Key struct{}

// Of returns the places of the request behind ctx. Outside a server it holds none.
func Of(ctx context.Context) Places {
	if held, ok := ctx.Value(Key{}).(Places); ok {
		return held
	}
	return none{}
}

type none struct{}

func (none) StepAside()     {}
func (none) StepBack() bool { return true }
