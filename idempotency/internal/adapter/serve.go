package adapter

import (
	"context"
	"net/http"
)

// Middleware is Engine.Require or Engine.Optional.
type Middleware = func(http.Handler) http.Handler

type frameworkKey struct{}

// WithFramework returns a copy of r that carries a framework's own context.
func WithFramework[C any](r *http.Request, c C) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), frameworkKey{}, c))
}

// Framework returns what [WithFramework] stored, or the zero value.
func Framework[C any](r *http.Request) C {
	c, _ := r.Context().Value(frameworkKey{}).(C)
	return c
}

// A Handler is that of a framework in which handlers return errors.
type Handler struct {
	Run func(http.ResponseWriter, *http.Request) error
	// WriteError calls the framework's error handler on the writer that Run was given.
	WriteError func(error)
}

// Serve runs a handler under the middleware, and returns the error that the framework has yet to handle.
func Serve(middleware Middleware, w http.ResponseWriter, r *http.Request, h Handler) (err error) {
	middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err = h.Run(w, r)
		recorder, guarded := w.(Recorder)
		switch {
		case err == nil || !guarded:
		case recorder.Kept():
			h.WriteError(err)
			err = nil
		default:
			recorder.Fail()
		}
	})).ServeHTTP(w, r)
	return err
}
