package locktest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// long is a TTL that never runs out during a test.
const long = 5 * time.Minute

// wantHeld returns the time left that err reports.
func wantHeld(t *testing.T, err error, key, owner string) time.Duration {
	t.Helper()
	rig.WantError(t, err, lock.ErrNotAcquired)
	held, ok := errors.AsType[*lock.HeldError](err)
	if !ok || held.Key != key || held.Owner != owner {
		t.Fatalf("got the error %q, want key %q held by %q", err, key, owner)
	}
	return held.Remaining
}

func (s suite) conflict(t *testing.T) {
	a, b, req := s.client(t, "a"), s.client(t, "b"), rig.Request(long, "k")
	first := a.acquire(t, req)
	for _, c := range []client{a, b} {
		_, err := c.TryAcquire(t.Context(), req)
		if left := wantHeld(t, err, "k", "a"); left > long || left < long-rig.Patience {
			t.Fatalf("%s is left of %s", left, long)
		}
	}
	rig.Must(t, first.Release())
	rig.WantError(t, context.Cause(first.Context()), lock.ErrNotHeld)
	b.wantOwner(t, req, "")

	second, err := b.TryAcquire(t.Context(), req)
	rig.Must(t, err)
	wantHigherFence(t, first, second)
	rig.Must(t, first.Release())
	a.wantOwner(t, req, "b")
}

func (s suite) names(t *testing.T) {
	c, space := s.client(t, "a"), rig.Request(long).Namespace
	const owner = `o'"\ {ü}, %s`
	for _, name := range [][2]string{
		{"", space}, {space, "k"}, {space, "K"}, {space, "k "}, {space, "é"}, {space, "e\u0301"},
		{space + ":a", "b"}, {space, "a:b"}, {space + "}", "k"}, {space, "}k"}, {"{}" + space, "k"},
		{space, "NULL"}, {space, `",\{`}, {space, "queue"}, {space, "counter"}, {space, "\x01"},
		{space + strings.Repeat("n", lock.MaxNameLength-len(space)), strings.Repeat("k", lock.MaxKeyLength)},
	} {
		req := lock.Request{Namespace: name[0], Keys: []string{name[1]}, Owner: owner, TTL: long}
		if _, err := c.TryAcquire(t.Context(), req); err != nil {
			t.Fatalf("%q: %v", name, err)
		}
		req.MaxWait = time.Millisecond
		_, err := c.Acquire(t.Context(), req)
		wantHeld(t, err, name[1], owner)
	}
}

func (s suite) allOrNone(t *testing.T) {
	a, b, all := s.client(t, "a"), s.client(t, "b"), rig.Request(long)
	for i := range lock.MaxKeys {
		all.Keys = append(all.Keys, fmt.Sprint("k", i))
	}
	one := all
	one.Keys = []string{"k57", "k57"}
	blocker := a.acquire(t, one)
	_, err := b.TryAcquire(t.Context(), all)
	wantHeld(t, err, "k57", "a")

	wantOwners := func(want func(key string) string) {
		t.Helper()
		statuses, err := a.Status(t.Context(), all.Namespace, all.Keys...)
		rig.Must(t, err)
		for i, key := range all.Keys {
			if got := statuses[i]; got.Key != key || got.Owner != want(key) || got.Held != (got.Remaining > 0) {
				t.Fatalf("the status of %s is %+v, want the owner %q", key, got, want(key))
			}
		}
	}
	waiter := b.enqueue(t, all)
	wantOwners(func(key string) string { return map[string]string{"k57": "a"}[key] })
	rig.Must(t, blocker.Release())
	lease := rig.Granted(t, waiter)
	wantHigherFence(t, blocker, lease)
	wantOwners(func(string) string { return "b" })
	rig.Must(t, lease.Release())
	wantOwners(func(string) string { return "" })
}

func (s suite) byToken(t *testing.T) {
	a, b, req := s.client(t, "a"), s.client(t, "b"), rig.Request(time.Minute, "x", "y", "z")
	hold := a.acquire(t, req).Detach()
	rig.Must(t, a.Close())

	rig.Must(t, b.Extend(t.Context(), hold, long))
	rig.Must(t, b.Extend(t.Context(), hold, time.Second))
	if left := b.status(t, req).Remaining; left <= time.Minute {
		t.Fatalf("%s is left after extending to %s", left, long)
	}

	part := hold
	part.Keys = []string{"z"}
	if n, err := b.Release(t.Context(), part); n != 1 || err != nil {
		t.Fatalf("released %d keys of 1: %v", n, err)
	}
	rig.WantError(t, b.Extend(t.Context(), hold, time.Hour), lock.ErrNotHeld)
	if left := b.status(t, req).Remaining; left > long {
		t.Fatalf("an extension that failed left %s", left)
	}
	n, err := b.Release(t.Context(), hold)
	rig.WantError(t, err, lock.ErrNotHeld)
	if n != 2 {
		t.Fatalf("released %d keys, want the 2 that were left", n)
	}
	b.wantOwner(t, req, "")
}

func (s suite) foreignToken(t *testing.T) {
	a, req := s.client(t, "a"), rig.Request(time.Minute, "k")
	lease, other := a.acquire(t, req), a.acquire(t, rig.Request(long, "k"))
	for _, token := range []string{"", "a", lease.Token()[:31], lease.Token() + "a", other.Token(), strings.Repeat("\x00", 32)} {
		hold := lock.Hold{Namespace: req.Namespace, Keys: req.Keys, Token: token}
		rig.WantError(t, a.Extend(t.Context(), hold, long), lock.ErrNotHeld)
		n, err := a.Release(t.Context(), hold)
		rig.WantError(t, err, lock.ErrNotHeld)
		if n != 0 {
			t.Fatalf("the token %q released %d keys", token, n)
		}
	}
	if status := a.status(t, req); !status.Held || status.Remaining > time.Minute {
		t.Fatalf("the status is %+v", status)
	}
	rig.Must(t, errors.Join(lease.Err(), other.Err()))
}

func (s suite) close(t *testing.T) {
	a, b, mine, theirs := s.client(t, "a"), s.client(t, "b"), rig.Request(long, "k"), rig.Request(long, "k")
	lease, blocker := a.acquire(t, mine), b.acquire(t, theirs)
	waiter := a.enqueue(t, theirs)
	rig.Must(t, a.Close())

	rig.WantError(t, context.Cause(lease.Context()), lock.ErrNotHeld, lock.ErrClosed)
	rig.WantError(t, rig.Receive(t, "the waiter", waiter).Err, lock.ErrClosed)
	_, err := a.Acquire(t.Context(), mine)
	rig.WantError(t, err, lock.ErrClosed)

	rig.Must(t, blocker.Release())
	for _, req := range []lock.Request{mine, theirs} {
		_, err = b.TryAcquire(t.Context(), req)
		rig.Must(t, err)
	}
}
