package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/feed"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// source loads layers for the Port's cache: from the server, or from disk where that must do.
type source struct {
	config Config
	api    *api
	cache  *cache.Cache
	disk   *disk
	caller feed.Caller // set before the first load

	started time.Time
	contact atomic.Int64          // when the server last confirmed the layers, since started
	failure atomic.Pointer[error] // of the last request for changes
	ended   atomic.Pointer[error] // why nothing may be answered, if so
	// loaded tells the request for changes that it must name another layer.
	loaded chan struct{}

	// replaced says that the last request for changes was given up for a load. Only the watch uses it.
	replaced bool

	history    sync.Mutex
	continuity layer.Continuity
}

var _ cache.Source = (*source)(nil)

func newSource(ctx context.Context, config Config) *source {
	s := &source{config: config, api: newAPI(ctx, config), disk: newDisk(config), started: time.Now(), loaded: make(chan struct{}, 1)}
	s.cache = cache.New(s, config.CacheBytes)
	return s
}

// patienceWithCopies is how long a starting program waits for the server if it can do without.
const patienceWithCopies = 3 * time.Second

// open learns whose layers the token reads, from the server or else from disk.
func (s *source) open(ctx context.Context) error {
	stored, confirmed, found := s.disk.findOwn()
	usable := found && time.Since(confirmed) < s.config.MaxStaleness
	if usable {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patienceWithCopies)
		defer cancel()
	}
	m, err := s.api.send(ctx, request{path: feed.ChangesPath, body: feed.ChangesRequest{}})
	switch {
	case errors.Is(err, errTokenRefused):
		s.disk.removeAll()
		return err
	case err != nil && !usable:
		return unavailable(err)
	case err != nil:
		m.Header = stored
		s.contact.Store(int64(confirmed.Sub(s.started)))
		s.noteFailure(err)
	default:
		if err := s.disk.use(m.Header); err != nil {
			return fmt.Errorf("Config.CacheDir: %w", err)
		}
	}
	s.caller = m.Caller
	s.continuity = m.Continuity
	s.cache.Reset(m.Continuity)
	return nil
}

func (s *source) close() {
	s.ended.Store(&errClosed)
	s.failure.Store(&errClosed)
	s.api.closeConnections()
}

func (s *source) age() time.Duration { return time.Since(s.started) - time.Duration(s.contact.Load()) }

func (s *source) lastFailure() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// CheckFresh implements [cache.Source].
func (s *source) CheckFresh(context.Context) error {
	if why := s.ended.Load(); why != nil {
		return unavailable(*why)
	}
	if age := s.age(); age > s.config.MaxStaleness {
		return unavailable(fmt.Errorf("the server was last reached %s ago: %v", age.Round(time.Second), s.lastFailure())) //nolint:errorlint // it may be nil
	}
	return nil
}

// Baseline implements [cache.Source].
func (s *source) Baseline(ctx context.Context, set string, known layer.Baseline) (layer.Baseline, error) {
	held := feed.None(layer.Key{Set: set})
	held.Baseline = known
	next, err := s.current(ctx, held, known.Exists())
	return next.Baseline, err
}

// Overlay implements [cache.Source].
func (s *source) Overlay(ctx context.Context, key layer.Key, known *layer.Overlay) (*layer.Overlay, error) {
	held := feed.None(key)
	held.Overlay = cmp.Or(known, layer.NoOverlay)
	next, err := s.current(ctx, held, known != nil)
	return next.Overlay, err
}

// current brings a layer up to date. Only one that is not in memory may come from disk.
func (s *source) current(ctx context.Context, held feed.Copy, inMemory bool) (feed.Copy, error) {
	if err := s.caller.MayRead(held.Key); err != nil {
		return held, err
	}
	if sent, ok := ctx.Value(arrivalKey{}).(arrival); ok {
		next, err := s.advance(held, sent)
		if !errors.Is(err, feed.ErrOtherVersion) {
			return next, err
		}
	}
	defer s.watchAnew()
	if inMemory {
		return s.fetchCurrent(ctx, held)
	}
	stored, confirmed, found := s.disk.read(held.Key)
	if !found {
		return s.fetchCurrent(ctx, held)
	}
	err := s.lastFailure()
	if err == nil {
		var next feed.Copy
		next, err = s.fetchCurrent(ctx, stored)
		if !errors.Is(err, reftype.ErrUnavailable) || errors.Is(err, errTokenRefused) {
			return next, err
		}
	}
	if time.Since(confirmed) > s.config.MaxStaleness {
		return held, unavailable(err)
	}
	// The Port is as old as its oldest layer, until the server confirms them all.
	s.contact.Store(min(s.contact.Load(), int64(confirmed.Sub(s.started))))
	return stored, nil
}

func (s *source) watchAnew() {
	select {
	case s.loaded <- struct{}{}:
	default:
	}
}

func (s *source) fetchCurrent(ctx context.Context, held feed.Copy) (feed.Copy, error) {
	sent, err := s.fetch(ctx, held, 0)
	if err != nil {
		return held, err
	}
	return s.advance(held, sent)
}

// An arrival is an update as the server sent it.
type arrival struct {
	feed.Update
	frame feed.Frame // nil if the client held the version already
	lost  bool
}

// arrivalKey is the context key by which the request for changes hands an arrival to a load.
type arrivalKey struct{}

// advance applies an update to a current layer. The result is on disk before anyone
// is answered from it, so that a restart never goes back.
func (s *source) advance(held feed.Copy, sent arrival) (feed.Copy, error) {
	if sent.frame == nil {
		s.disk.keepUnchanged(held)
		return held, nil
	}
	if !sent.lost && sent.To.Version < held.Stamp().Version {
		return held, nil // it was overtaken by a load
	}
	next, err := sent.Apply(held)
	if err != nil {
		return held, unavailable(err)
	}
	s.disk.keep(next, sent)
	return next, nil
}

// fetch asks for the update from held to a version, or for 0 to the current one.
func (s *source) fetch(ctx context.Context, held feed.Copy, version int64) (arrival, error) {
	m, err := s.load(ctx, request{path: feed.LayerPath, body: feed.LayerRequest{
		ValueSet: held.Key.Set, Tenant: held.Key.Tenant, Version: version, Held: feed.StampOf(held.Stamp()),
	}})
	if err != nil || len(m.Frames) == 0 {
		return arrival{}, err
	}
	update, err := m.Frames[0].Decode()
	if err != nil {
		return arrival{}, unavailable(err)
	}
	return arrival{Update: update, frame: m.Frames[0], lost: len(m.Lost) > 0}, nil
}

// loadAttempts get a load past one node that is shutting down behind a load balancer.
const loadAttempts = 3

func (s *source) load(ctx context.Context, r request) (m feed.Message, err error) {
	for attempt := range loadAttempts {
		began := time.Now()
		m, err = s.api.send(ctx, r)
		s.config.Observe(OperationLoad, time.Since(began), err)
		if err == nil {
			s.follow(m.Header)
			return m, nil
		}
		final := errors.Is(err, errTokenRefused) || errors.Is(err, feed.CodeForbidden) || s.lastFailure() != nil
		if final || time.Since(began) > time.Second || !pause(ctx, attempt) {
			break
		}
	}
	return m, unavailable(err)
}

// follow drops old revisions if the server's history has changed. Each current layer is checked by its stamp.
func (s *source) follow(h feed.Header) {
	s.history.Lock()
	defer s.history.Unlock()
	if len(h.Lost) == 0 && h.Continuity == s.continuity {
		return
	}
	if len(h.Lost) > 0 {
		s.config.Logger.Warn("the server no longer has some reference data that it gave out; dropping it")
	}
	s.continuity = h.Continuity
	s.cache.ResetPast(h.Continuity)
}

// PastBaseline implements [cache.Source].
func (s *source) PastBaseline(ctx context.Context, later layer.Baseline, version int64) (layer.Baseline, error) {
	held := feed.None(layer.Key{Set: later.Set.Key})
	held.Baseline = later
	past, err := s.past(ctx, held, version)
	return past.Baseline, err
}

// PastOverlay implements [cache.Source].
func (s *source) PastOverlay(ctx context.Context, key layer.Key, revision int64) (*layer.Overlay, error) {
	past, err := s.past(ctx, feed.None(key), revision)
	return past.Overlay, err
}

func (s *source) past(ctx context.Context, held feed.Copy, version int64) (feed.Copy, error) {
	sent, err := s.fetch(ctx, held, version)
	if err != nil {
		return held, err
	}
	past, err := sent.Apply(held)
	if err != nil {
		return held, unavailable(err)
	}
	return past, nil
}

// RevisionAt implements [cache.Source].
func (s *source) RevisionAt(ctx context.Context, key layer.Key, knownAt time.Time) (layer.Revision, error) {
	m, err := s.load(ctx, request{path: feed.RevisionPath, body: feed.RevisionRequest{ValueSet: key.Set, Tenant: key.Tenant, KnownAt: knownAt.UnixMicro()}})
	return layer.Revision{Version: m.Version, Tenant: m.Revision, At: layer.Never}, err
}
