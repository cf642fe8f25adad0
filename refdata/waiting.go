package refdata

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/store"
)

const (
	// maxWait bounds a writer's wait for its set, and for a connection.
	maxWait = 10 * time.Second
	// waitInPlace is how long a writer keeps its connection to wait behind ordinary writes.
	waitInPlace = 100 * time.Millisecond
	// tryAnyway is how often a waiting writer joins PostgreSQL's own queue, which
	// is the only way in while short writes follow each other without a gap.
	tryAnyway = time.Second
	// lookEvery is how often the first writer in line looks whether the set is free.
	lookEvery = 25 * time.Millisecond
)

// A line is the writers that wait for one lock, and want it in the same way.
type line struct {
	set    string
	tenant string // where only that tenant's layer is held
	shared bool   // they are tenants, who can hold a set's lock together
}

func lineFor(held store.Held) line {
	l := line{set: held.Key.Set, shared: held.Key.Tenant != ""}
	if held.Lock == "tenant" {
		l.tenant = held.Key.Tenant
	}
	return l
}

type repeatableKey struct{}

// WhenFree lets a transaction of your own wait for a value set without holding a
// connection. attempt begins the transaction, writes through [Service.WithTx] with the
// context that it is given, and ends the transaction. If another write holds the set,
// that call fails within a moment; return its error, and attempt runs again once the set
// is free. After 10 s the error is [ErrUnavailable]. A Service's own transactions do this already.
func (s *Service) WhenFree(ctx context.Context, attempt func(context.Context) error) error {
	deadline := time.Now().Add(maxWait)
	ctx = context.WithValue(ctx, repeatableKey{}, true)
	err := attempt(ctx)
	for {
		held, ok := errors.AsType[store.Held](err)
		if !ok {
			return err
		}
		leave, waitErr := s.waitInLine(ctx, held, deadline)
		if waitErr != nil {
			return waitErr
		}
		// A tenant's write keeps no other tenant waiting, so the next in line need not wait for it.
		if lineFor(held) == (line{set: held.Key.Set, shared: true}) {
			leave()
		}
		err = attempt(context.WithValue(ctx, firstInLineKey{}, true))
		leave()
	}
}

type firstInLineKey struct{}

// waitInLine returns when the writer is first in line and has reason to try again.
// The caller must leave the line, and may do so twice.
func (s *Service) waitInLine(ctx context.Context, held store.Held, deadline time.Time) (leave func(), err error) {
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	leave, err = s.lines.Take(waiting, lineFor(held))
	if err == nil {
		err = s.awaitFree(waiting, held.Key)
		if err == nil {
			return sync.OnceFunc(leave), nil
		}
		leave()
	}
	if ctx.Err() == nil && waiting.Err() != nil {
		err = held.Refusal()
	}
	return nil, err
}

func (s *Service) awaitFree(ctx context.Context, key layer.Key) error {
	for began := time.Now(); time.Since(began) < tryAnyway; {
		free, err := s.source.IsFree(ctx, key)
		if free || err != nil {
			return err
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return refuse.Interrupted(ctx)
		}
	}
	return nil
}

// lockWait is how long a mutation waits for its lock inside its transaction.
func (s *Service) lockWait(ctx context.Context, l line) time.Duration {
	switch {
	case ctx.Value(repeatableKey{}) == nil:
		return maxWait // a host's transaction, which cannot be begun again
	case ctx.Value(firstInLineKey{}) == nil && s.lines.InUse(l):
		return 0 // others have found the set held
	}
	return waitInPlace
}
