package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/feed"
	"github.com/acuan/acuan/refdata/internal/web"
)

// The routes of package remote. Their answers are layers in the encoding of package feed.

func getLayer(c *call) error { return answerRemote(c, c.feed.Layer) }

func getLayerRevision(c *call) error { return answerRemote(c, c.feed.Revision) }

func awaitLayers(c *call) error {
	// A long list of layers is held for the whole wait, in about three times its size.
	held := 3 * int(c.r.ContentLength)
	if held < 0 {
		held = 3 * feed.MaxRequestBytes
	}
	if held > 32<<10 && !c.who.ReadsAllTenants() {
		if !c.unsent.hold(c.who.TenantID, held) {
			return errTooMuchUnsent
		}
		defer c.unsent.release(c.who.TenantID, held)
	}
	return answerRemote(c, func(ctx context.Context, caller feed.Caller, r feed.ChangesRequest) (feed.Message, error) {
		// A host's WriteTimeout may be shorter than the wait. Not every writer has a deadline to move.
		_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(2 * feed.MaxWait))
		return c.feed.Changes(ctx, c.shutdownOf(c.r), caller, r)
	})
}

func answerRemote[Request any](c *call, answer func(context.Context, feed.Caller, Request) (feed.Message, error)) error {
	if err := cmp.Or(c.authorize(access.ReadValueSets), c.authorize(access.ReadCodes)); err != nil {
		return err
	}
	request, err := parse[Request](c)
	if err != nil {
		return err
	}
	caller := feed.Caller{Tenant: c.who.TenantID}
	if c.who.ReadsAllTenants() {
		caller = feed.Caller{AllTenants: true}
	}
	m, err := answer(c.ctx(), caller, request)
	if errors.Is(err, feed.CodeForbidden) {
		return web.Refuse(http.StatusForbidden, web.CodeAccessDenied, "%v", err)
	}
	if err != nil {
		return err
	}
	return c.sendParts(feed.ContentType, m.Parts()...)
}

// shutdownOf returns a context that ends when the request's server begins to shut down.
// Shutdown waits for every request, and one for changes would keep it for its whole wait.
func (h *Handler) shutdownOf(r *http.Request) context.Context {
	server, ok := r.Context().Value(http.ServerContextKey).(*http.Server)
	if !ok {
		return r.Context()
	}
	h.shutdowns.Lock()
	defer h.shutdowns.Unlock()
	if h.shutdowns.byServer[server] == nil {
		ended, end := context.WithCancel(context.Background())
		server.RegisterOnShutdown(end)
		h.shutdowns.byServer[server] = ended
	}
	return h.shutdowns.byServer[server]
}

type shutdowns struct {
	sync.Mutex
	byServer map[*http.Server]context.Context
}
