package httpapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/refdata"
)

const (
	keyLifetime = 24 * time.Hour
	// maxStoredBytes holds a dry run that creates the largest list and deprecates another.
	maxStoredBytes = 3 * refdata.MaxImportBytes
)

var errNoTransaction = errors.New("Config.Store gives the work no PostgreSQL transaction, so no mutation is run; use package pgstore")

type callKey struct{}

func callOf(r *http.Request) *call { return r.Context().Value(callKey{}).(*call) } //nolint:forcetypeassert // mutate put it there

func guardMutations(config Config) (http.Handler, error) {
	engine, err := idempotency.New(config.Store, idempotency.Config{
		Scope: func(r *http.Request) string {
			who := callOf(r).who
			return idempotency.BuildDeterministicKey("refdata", who.TenantID, who.Subject)
		},
		TTL:              keyLifetime,
		MaxRequestBytes:  importBody + formExtra, // each route has applied its own limit
		MaxResponseBytes: maxStoredBytes,
		TempDir:          config.TempDir,
		WriteError:       func(_ http.ResponseWriter, r *http.Request, e *idempotency.Error) { callOf(r).failure = e },
		Observe:          config.Observe,
		Logger:           config.Logger,
	})
	if err != nil {
		return nil, err
	}
	return engine.Require(http.HandlerFunc(runInTransaction)), nil
}

// mutate runs the route under the request's key, or replays what it answered before.
func (c *call) mutate() error {
	r := c.r.WithContext(context.WithValue(c.ctx(), callKey{}, c))
	if c.body != nil {
		r.Body = io.NopCloser(bytes.NewReader(c.body))
	}
	w := &envelopeWriter{call: c}
	c.guarded.ServeHTTP(w, r)
	if c.failure != nil {
		if c.writer != nil {
			c.writer.Committed() // a commit that reported failure may have gone through
		}
		return c.unlessSetIsMissing(c.failure)
	}
	w.end()
	return nil
}

// runInTransaction is what the engine runs once for a key.
func runInTransaction(w http.ResponseWriter, r *http.Request) {
	outer := callOf(r)
	outer.failure = errNoTransaction
	if tx, ok := pgstore.Tx(r.Context()); ok {
		outer.writer = outer.service.WithTx(tx)
		c := *outer
		c.w, c.r, c.service = w, r, outer.writer
		idempotency.AfterCommit(c.ctx(), func(context.Context) { c.service.Committed() })
		outer.failure = c.route.handle(&c)
	}
	if outer.failure != nil {
		w.WriteHeader(http.StatusInternalServerError) // any status but 2xx rolls back and frees the key
	}
}

// unlessSetIsMissing lets an unknown value set come before a reused key or a bad
// field. Looking only after a refusal spares every good request the round trip.
func (c *call) unlessSetIsMissing(err error) error {
	if code := translate(err).code; c.valueSet != "" && (code == refdata.ErrInvalid || code == codeKeyConflict) {
		if _, missing := c.service.GetValueSet(c.ctx(), c.valueSet); errors.Is(missing, refdata.ErrNotFound) {
			return missing
		}
	}
	return err
}

// envelopeWriter puts a mutation's data, fresh or replayed, in an envelope with
// this request's correlation id. It lets nothing of a failure through.
type envelopeWriter struct {
	call  *call
	begun bool
}

func (w *envelopeWriter) Header() http.Header { return w.call.w.Header() }
func (w *envelopeWriter) WriteHeader(int)     {}

func (w *envelopeWriter) Write(data []byte) (int, error) {
	if w.call.failure != nil {
		return len(data), nil
	}
	if !w.begun {
		w.begun = true
		describeBody(w.Header(), jsonType, noStore)
		_, _ = io.WriteString(w.call.w, successStart) // the next write fails likewise
	}
	return w.call.w.Write(data)
}

func (w *envelopeWriter) end() {
	_, _ = w.Write(appendMeta(nil, w.call.correlation, nil)) // fails only if the client has gone
}
