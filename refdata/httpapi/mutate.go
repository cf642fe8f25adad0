package httpapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

const (
	keyLifetime = 24 * time.Hour
	// maxStoredBytes holds a dry run that creates the largest list and deprecates another.
	maxStoredBytes = 3 * refdata.MaxImportBytes
)

// A mutation carries a call into the idempotency engine, and its failure out again.
type mutation struct {
	web.Mutation
	call    *call
	handle  handler
	failure error
}

type mutationKey struct{}

func mutationOf(r *http.Request) *mutation {
	return r.Context().Value(mutationKey{}).(*mutation) //nolint:forcetypeassert // mutate put it there
}

func guardMutations(config Config) (http.Handler, error) {
	engine, err := idempotency.New(config.Store, idempotency.Config{
		Scope: func(r *http.Request) string {
			who := mutationOf(r).call.who
			return idempotency.BuildDeterministicKey("refdata", who.TenantID, who.Subject)
		},
		TTL:              keyLifetime,
		MaxRequestBytes:  importBody + formExtra, // each route has applied its own limit
		MaxResponseBytes: maxStoredBytes,
		TempDir:          config.TempDir,
		WriteError:       func(_ http.ResponseWriter, r *http.Request, e *idempotency.Error) { mutationOf(r).failure = e },
		Observe:          config.Observe,
		Logger:           config.Logger,
	})
	if err != nil {
		return nil, err
	}
	return engine.Require(http.HandlerFunc(runInTransaction)), nil
}

// mutate takes in the whole body, and then runs the route under the request's key.
func (c *call) mutate() error {
	if c.route.prepare == nil {
		body, err := c.readBody()
		if err != nil {
			return err
		}
		return c.runUnderKey(c.route.handle, func() io.Reader { return bytes.NewReader(body) })
	}
	body, err := spool(c.config.TempDir, c.r.Body)
	if err != nil {
		return err
	}
	defer body.discard()
	c.r.Body = io.NopCloser(body.open())
	c.r.ContentLength = body.size
	c.arrived = true
	handle, err := c.route.prepare(c)
	if err != nil {
		// A retry gets its first answer, even if the file could not be read the same way today.
		handle = func(*call) error { return err }
	}
	return c.runUnderKey(handle, body.open)
}

// runUnderKey runs handle once for the request's key, or replays what it answered before.
func (c *call) runUnderKey(handle handler, body func() io.Reader) error {
	m := &mutation{call: c, handle: handle}
	m.Service = c.service
	if c.demand.permission.ChangesTenant() {
		m.Tenant = c.who.TenantID
	}
	w := &envelopeWriter{mutation: m}
	err := m.Run(c.ctx(), func(ctx context.Context) error {
		r := c.r.WithContext(context.WithValue(ctx, mutationKey{}, m))
		r.Body = io.NopCloser(body())
		m.failure = nil
		c.guarded.ServeHTTP(w, r)
		return m.failure
	})
	if err != nil {
		return c.unlessSetIsMissing(err)
	}
	w.end()
	return nil
}

// runInTransaction is what the engine runs once for a key.
func runInTransaction(w http.ResponseWriter, r *http.Request) {
	m := mutationOf(r)
	c := *m.call
	c.w = w
	c.r = r
	c.service, m.failure = m.Bind(r.Context())
	if m.failure == nil {
		m.failure = c.runOnTarget(m.handle)
	}
	if m.failure != nil {
		w.WriteHeader(http.StatusInternalServerError) // this rolls back and frees the key
	}
}

// unlessSetIsMissing lets an unknown value set come before a reused key or a bad
// field. Looking only after a refusal spares every good request the round trip.
func (c *call) unlessSetIsMissing(err error) error {
	code := web.Classify(err).Code
	if c.valueSet == "" || code != refdata.ErrInvalid && code != web.CodeKeyConflict {
		return err
	}
	if _, missing := c.service.GetValueSet(c.ctx(), c.valueSet); errors.Is(missing, refdata.ErrNotFound) {
		return missing
	}
	return err
}

// envelopeWriter puts a mutation's data, fresh or replayed, in an envelope with
// this request's correlation id. It lets nothing of a failure through.
type envelopeWriter struct {
	*mutation
	begun bool
}

func (w *envelopeWriter) Header() http.Header { return w.call.w.Header() }
func (w *envelopeWriter) WriteHeader(int)     {}

func (w *envelopeWriter) Write(data []byte) (int, error) {
	if w.failure != nil {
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
