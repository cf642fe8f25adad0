package remote

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/feed"
	"github.com/acuan/acuan/refdata/internal/layer"
)

const (
	// minWatch lets a request for changes be answered before the next load replaces it.
	minWatch = 100 * time.Millisecond

	firstPause = 50 * time.Millisecond
	maxPause   = 5 * time.Second
)

// pause waits twice as long after each failure, less a random part, so that
// the clients of a server do not come back all at once. It is false if ctx ends.
func pause(ctx context.Context, failures int) bool {
	longest := min(firstPause<<min(failures, 10), maxPause)
	return sleep(ctx, longest/2+rand.N(longest/2))
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// watch keeps one request for changes open until the Port is closed.
func (s *source) watch() {
	failures := 0
	for ctx := s.api.open; ctx.Err() == nil; {
		err := s.watchOnce(ctx)
		switch {
		case err == nil:
			failures = 0
		case ctx.Err() == nil:
			s.noteFailure(err)
			pause(ctx, failures)
			failures++
		}
	}
}

func (s *source) noteFailure(err error) {
	if errors.Is(err, errTokenRefused) && s.ended.Swap(&errTokenRefused) == nil {
		s.config.Logger.Error("the server refuses the token; dropping all reference data")
		s.cache.Reset(layer.Continuity{})
		s.disk.removeAll()
	}
	if s.failure.Swap(&err) == nil && s.ended.Load() == nil {
		s.config.Logger.Warn("reference data cannot be refreshed; answering from copies for now", "for", s.config.MaxStaleness, "error", err)
	}
}

var errLoaded = errors.New("another layer has been loaded")

func (s *source) watchOnce(ctx context.Context) error {
	select {
	case <-s.loaded: // this request covers it
	default:
	}
	s.cache.Tidy()
	stamps, loading := s.cache.Stamps()
	body := s.changesRequest(stamps)
	wait := min(feed.MaxWait, s.config.MaxStaleness/4)
	if s.lastFailure() != nil || s.age() > wait {
		wait = 0 // first learn that the server is there
	} else if loading || s.replaced {
		wait = minWatch
	}
	body.WaitMillis = wait.Milliseconds()

	waiting, cancel := context.WithCancelCause(ctx)
	var replacing sync.WaitGroup
	if wait > minWatch {
		replacing.Go(func() { s.cancelOnLoad(waiting, cancel) })
	}
	began := time.Now()
	m, err := s.api.send(waiting, request{path: feed.ChangesPath, body: body, wait: wait})
	cancel(nil)
	replacing.Wait()
	s.replaced = err != nil && errors.Is(context.Cause(waiting), errLoaded)
	if s.replaced {
		return nil
	}
	if err == nil {
		err = s.receive(ctx, m)
	}
	if ctx.Err() == nil {
		s.config.Observe(OperationWatch, time.Since(began), err)
	}
	if err == nil && len(m.Frames) == 0 && wait > 0 {
		sleep(ctx, firstPause-time.Since(began)) // a node that is shutting down answers at once
	}
	return err
}

func (s *source) cancelOnLoad(ctx context.Context, cancel context.CancelCauseFunc) {
	if !sleep(ctx, minWatch) {
		return
	}
	select {
	case <-s.loaded:
		cancel(errLoaded)
	case <-ctx.Done():
	}
}

// changesRequest names the layers in memory. Any that do not fit into one request
// are dropped, since nobody would tell of their changes.
func (s *source) changesRequest(stamps map[layer.Key]layer.Stamp) feed.ChangesRequest {
	r := feed.ChangesRequest{Held: map[string]map[string]feed.Stamp{}}
	layers, size := 0, 0
	for _, tenants := range []bool{false, true} { // baselines first
		for key, stamp := range stamps {
			if tenants != (key.Tenant != "") {
				continue
			}
			const punctuationAndStamp = 48
			layers++
			size += len(strconv.Quote(key.Tenant)) + punctuationAndStamp
			if r.Held[key.Set] == nil {
				size += len(key.Set) + punctuationAndStamp
				r.Held[key.Set] = map[string]feed.Stamp{}
			}
			if layers > feed.MaxLayers || size > feed.MaxRequestBytes*3/4 {
				s.cache.Drop(key)
				continue
			}
			r.Held[key.Set][key.Tenant] = feed.StampOf(stamp)
		}
	}
	return r
}

// receive applies an answer to the request for changes. Readers go on with the old layers meanwhile.
func (s *source) receive(ctx context.Context, m feed.Message) error {
	s.follow(m.Header)
	for _, frame := range m.Frames {
		update, err := frame.Decode()
		if err != nil {
			return err
		}
		carrying := context.WithValue(ctx, arrivalKey{}, arrival{Update: update, frame: frame, lost: slices.Contains(m.Lost, update.Key)})
		if _, err := feed.Current(carrying, s.cache, update.Key, cache.Exactly(update.To)); err != nil {
			return err
		}
	}
	if s.ended.Load() == &errTokenRefused { // a database has been put back, or a node was wrong
		s.cache.Reset(m.Continuity)
		s.ended.Store(nil)
	}
	s.follow(m.Header) // again, for what was worked out from a lost layer meanwhile
	s.contact.Store(int64(time.Since(s.started)))
	for _, missing := range s.disk.confirm(m.Header, s.cache) {
		if held, err := feed.Current(ctx, s.cache, missing, func(layer.Stamp) bool { return true }); err == nil {
			s.disk.keepUnchanged(held)
		}
	}
	if s.failure.Swap(nil) != nil {
		s.config.Logger.Info("reference data is fresh again")
	}
	return nil
}
