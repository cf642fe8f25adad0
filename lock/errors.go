package lock

import (
	"errors"
	"fmt"
	"time"
)

// The errors of this package, for [errors.Is].
var (
	// ErrNotAcquired means that another had the lock, or that the caller
	// cancelled. In the first case the error is a [*HeldError].
	ErrNotAcquired = errors.New("lock: not acquired")
	// ErrNotHeld means that a lease or token does not hold its lock any more,
	// or never did.
	ErrNotHeld = errors.New("lock: not held")
	// ErrUnavailable means that the store failed or did not answer in time.
	ErrUnavailable = errors.New("lock: store unavailable")
	// ErrInvalid means that an argument is out of range. The store was not asked.
	ErrInvalid = errors.New("lock: invalid request")
	// ErrClosed means that the Locker has been closed.
	ErrClosed = errors.New("lock: locker closed")
)

// The reasons for which a lease ends.
var (
	errReleased = fmt.Errorf("%w: it was released", ErrNotHeld)
	errPassedOn = fmt.Errorf("%w: it was released to the next waiter", ErrNotHeld)
	errDetached = fmt.Errorf("%w: the lease was detached", ErrNotHeld)
	errExpired  = fmt.Errorf("%w: the lease ran out", ErrNotHeld)
	errGone     = fmt.Errorf("%w: the store has no such lock under this token", ErrNotHeld)
	errShutDown = fmt.Errorf("%w: %w", ErrNotHeld, ErrClosed)
)

// HeldError says which key stood in a caller's way. It matches
// [ErrNotAcquired] and, after a wait, the context error that ended the wait.
type HeldError struct {
	Namespace, Key string
	// Owner holds the key for Remaining, unless it renews or releases it. Both
	// are zero when the key is free but promised to an earlier waiter.
	Owner     string
	Remaining time.Duration

	cause error
}

func (e *HeldError) Error() string {
	text := fmt.Sprintf("%v: key %q is promised to an earlier waiter", ErrNotAcquired, e.Key)
	if e.Owner != "" {
		text = fmt.Sprintf("%v: key %q is held by %q for %s more", ErrNotAcquired, e.Key, e.Owner, e.Remaining.Round(time.Millisecond))
	}
	if e.cause != nil {
		text += ": " + e.cause.Error()
	}
	return text
}

// Is reports whether target is [ErrNotAcquired].
func (e *HeldError) Is(target error) bool { return target == ErrNotAcquired }

// Unwrap returns the context error that ended the wait, if one did.
func (e *HeldError) Unwrap() error { return e.cause }

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }
