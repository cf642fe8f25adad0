// Package rig holds the helpers that the tests of locks share.
package rig

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/acuan/acuan/lock"
)

// Patience bounds the wait for what should happen promptly, on a loaded machine.
const Patience = 20 * time.Second

// Locker returns a quiet Locker that is closed with the test.
func Locker(t *testing.T, store lock.Store, config lock.Config) *lock.Locker {
	t.Helper()
	config.Logger = slog.New(slog.DiscardHandler)
	locker, err := lock.New(store, config)
	Must(t, err)
	t.Cleanup(func() { _ = locker.Close() }) // many tests leave the store broken
	return locker
}

// Request returns a request in a namespace of its own, with a bounded wait.
func Request(ttl time.Duration, keys ...string) lock.Request {
	return lock.Request{Namespace: rand.Text(), Keys: keys, TTL: ttl, MaxWait: Patience}
}

// Acquire waits for a lock, and ends the test if it does not get it.
func Acquire(t *testing.T, locker *lock.Locker, req lock.Request) *lock.Lease {
	t.Helper()
	lease, err := locker.Acquire(t.Context(), req)
	Must(t, err)
	return lease
}

// Status returns the status of the request's first key.
func Status(t *testing.T, locker *lock.Locker, req lock.Request) lock.Status {
	t.Helper()
	statuses, err := locker.Status(t.Context(), req.Namespace, req.Keys[0])
	Must(t, err)
	return statuses[0]
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError ends the test unless err matches every target, and no other of the
// three errors that must stay distinct.
func WantError(t *testing.T, err error, targets ...error) {
	t.Helper()
	wanted := errors.Join(targets...)
	for _, target := range append(targets, lock.ErrNotAcquired, lock.ErrNotHeld, lock.ErrUnavailable) {
		if errors.Is(err, target) != errors.Is(wanted, target) {
			t.Fatalf("got the error %q, want one that matches just %q", err, targets)
		}
	}
}

// Eventually polls until done reports true.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Receive waits for a value.
func Receive[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// Together runs subtests that mostly sleep all at once, which t.Parallel would
// do only two at a time on two cores.
func Together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// Attempt is the result of an Acquire.
type Attempt struct {
	Lease *lock.Lease
	Err   error
}

// Begin starts an Acquire in the background.
func Begin(t *testing.T, locker *lock.Locker, req lock.Request) <-chan Attempt {
	result := make(chan Attempt, 1)
	go func() {
		lease, err := locker.Acquire(t.Context(), req)
		result <- Attempt{lease, err}
	}()
	return result
}

// Granted waits for an attempt, which must succeed.
func Granted(t *testing.T, attempt <-chan Attempt) *lock.Lease {
	t.Helper()
	result := Receive(t, "a waiter to acquire", attempt)
	Must(t, result.Err)
	return result.Lease
}
