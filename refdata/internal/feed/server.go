package feed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/turns"
	"github.com/acuan/acuan/refdata/reftype"
)

// Server answers remote clients from a node's cache.
type Server struct {
	cache *cache.Cache
	// turns let one caller's clients have one layer worked on at a time, since that can take a load.
	turns turns.Table[turnKey]
}

// turnKey has a set only for the back-ends, who all share a Caller and are trusted with more.
type turnKey struct {
	caller Caller
	set    string
}

// NewServer returns the Server of a cache.
func NewServer(c *cache.Cache) *Server { return &Server{cache: c} }

// CodeForbidden is the kind of refusal for another tenant's layer.
const CodeForbidden reftype.ErrorCode = "ACCESS_DENIED"

// MayRead refuses another tenant's layer.
func (c Caller) MayRead(key layer.Key) error {
	if key.Tenant == "" || key.Tenant == c.Tenant || c.AllTenants {
		return nil
	}
	return refuse.With(CodeForbidden, "the token reads tenant %.100q and not %.100q; a service for many tenants needs an all-tenants token", c.Tenant, key.Tenant)
}

func (s *Server) begin(ctx context.Context, caller Caller) (Message, error) {
	continuity, err := s.cache.Continuity(ctx)
	return Message{Header: Header{Caller: caller, Continuity: continuity}}, err
}

// Layer answers with one layer as the database has it now, or at an earlier version.
// It has no frame if the client holds that version.
func (s *Server) Layer(ctx context.Context, caller Caller, r LayerRequest) (Message, error) {
	key := layer.Key{Set: r.ValueSet, Tenant: r.Tenant}
	m, err := s.begin(ctx, caller)
	if err := cmp.Or(caller.MayRead(key), err); err != nil {
		return m, err
	}
	work := layerWork{Server: s, caller: caller, key: key, held: r.Held.layer(), version: r.Version}
	// Memory will not do, because the client may have had a newer version from another node.
	err = work.addTo(ctx, &m, func(layer.Stamp) bool { return false })
	return m, err
}

// Revision answers with what had been written by an instant.
func (s *Server) Revision(ctx context.Context, caller Caller, r RevisionRequest) (Message, error) {
	key := layer.Key{Set: r.ValueSet, Tenant: r.Tenant}
	m, err := s.begin(ctx, caller)
	if err := cmp.Or(caller.MayRead(key), err); err != nil {
		return m, err
	}
	then, err := s.cache.RevisionAt(ctx, key, time.UnixMicro(min(max(r.KnownAt, 0), wire.LatestMillis*1000)))
	m.Version = then.Version
	m.Revision = then.Tenant
	return m, err
}

// trustFor is how long after its token was checked a request may still be given layers.
const trustFor = 4 * time.Second

// Changes answers as soon as one of the client's layers differs. It answers without
// frames when the wait is over or stop ends, and the client then asks again.
func (s *Server) Changes(ctx, stop context.Context, caller Caller, r ChangesRequest) (Message, error) {
	held, err := r.layers(caller)
	if err != nil {
		return Message{}, err
	}
	changed, unsubscribe := s.cache.Subscribe(slices.Collect(maps.Keys(held)))
	defer unsubscribe()
	began := time.Now()
	over := time.NewTimer(time.Duration(min(r.WaitMillis, MaxWait.Milliseconds())) * time.Millisecond)
	defer over.Stop()

	first, err := s.differences(ctx, caller, held)
	m := first
	for err == nil && len(m.Frames) == 0 && m.Continuity == first.Continuity {
		select {
		case <-changed:
			if time.Since(began) < trustFor {
				m, err = s.differences(ctx, caller, held)
				continue
			}
		case <-over.C:
		case <-stop.Done():
		case <-ctx.Done():
		}
		return s.begin(context.WithoutCancel(ctx), caller)
	}
	return m, err
}

func (r ChangesRequest) layers(caller Caller) (map[layer.Key]layer.Stamp, error) {
	held := map[layer.Key]layer.Stamp{}
	for set, byTenant := range r.Held {
		for tenant, stamp := range byTenant {
			key := layer.Key{Set: set, Tenant: tenant}
			if err := caller.MayRead(key); err != nil {
				return nil, err
			}
			held[key] = stamp.layer()
		}
	}
	if len(held) > MaxLayers {
		return nil, refuse.Invalid("held", "must name at most %d layers", MaxLayers)
	}
	return held, nil
}

// maxMessageBytes ends a message. The client's next request gets the rest.
const maxMessageBytes = 8 << 20

func (s *Server) differences(ctx context.Context, caller Caller, held map[layer.Key]layer.Stamp) (Message, error) {
	m, err := s.begin(ctx, caller)
	size := 0
	for key, stamp := range held {
		if err != nil || size > maxMessageBytes {
			break
		}
		if s.cache.Has(key, stamp) {
			continue
		}
		frames := len(m.Frames)
		// This node may be a moment behind the one that the client heard from last. So it
		// may lack a version, or still have a layer that the client knows to be erased.
		notBehind := func(current layer.Stamp) bool { return !current.Lacks(stamp) && stamp.Version > 0 }
		err = layerWork{Server: s, caller: caller, key: key, held: stamp}.addTo(ctx, &m, notBehind)
		if len(m.Frames) > frames {
			size += len(m.Frames[frames])
		}
	}
	return m, err
}

// layerWork brings one of a client's layers to a version, or for 0 to the current one.
type layerWork struct {
	*Server
	caller  Caller
	key     layer.Key
	held    layer.Stamp
	version int64
}

// addTo adds a frame unless the client has that version. enough says whether the version in memory serves.
func (w layerWork) addTo(ctx context.Context, m *Message, enough func(layer.Stamp) bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	turn := turnKey{caller: w.caller}
	if w.caller.AllTenants {
		turn.set = w.key.Set
	}
	done, err := w.turns.Take(ctx, turn)
	if err != nil {
		return err
	}
	defer done()
	current, err := Current(ctx, w.cache, w.key, enough)
	if err != nil {
		return err
	}
	version := cmp.Or(w.version, current.Stamp().Version)
	if version < 0 || version > current.Stamp().Version {
		return refuse.Unavailable(fmt.Errorf("the layer has no version %d", version))
	}
	to, err := w.at(ctx, current, version)
	if err != nil || to.Stamp() == w.held {
		return err
	}
	from, err := w.at(ctx, current, w.held.Version)
	if err != nil {
		return err
	}
	if from.Stamp() != w.held {
		m.Lost = append(m.Lost, w.key)
		from = None(w.key)
	}
	key := cache.DerivedKey{Kind: "frame", Tenant: w.key.Tenant, Name: fmt.Sprint(w.key.Set, " ", from.Stamp(), to.Stamp())}
	m.Frames = append(m.Frames, cache.Build(w.cache, key, func() (Frame, int) {
		frame := Difference(from, to).Encode()
		return frame, len(frame)
	}))
	return nil
}

// Current returns a layer from a cache, which loads it anew unless enough is true for the one in memory.
func Current(ctx context.Context, from *cache.Cache, key layer.Key, enough func(layer.Stamp) bool) (c Copy, err error) {
	c = None(key)
	if key.Tenant == "" {
		c.Baseline, err = from.Baseline(ctx, key.Set, enough)
	} else {
		c.Overlay, err = from.Overlay(ctx, key, enough)
	}
	return c, err
}

// at returns a version of the layer, or None if it has no such version.
func (w layerWork) at(ctx context.Context, current Copy, version int64) (c Copy, err error) {
	c = None(w.key)
	switch {
	case version == current.Stamp().Version:
		return current, nil
	case version <= 0 || version > current.Stamp().Version:
	case w.key.Tenant == "":
		c.Baseline, err = w.cache.PastBaseline(ctx, w.caller.Tenant, current.Baseline, version)
	default:
		c.Overlay, err = w.cache.PastOverlay(ctx, w.key, version)
	}
	return c, err
}
