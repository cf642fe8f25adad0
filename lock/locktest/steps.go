package locktest

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// bare drives a store's steps without a Locker, in a namespace of its own.
type bare struct {
	t                   *testing.T
	store               lock.Store
	namespace, listener string
}

func (s suite) bare(t *testing.T) bare {
	return bare{t, s.connect(t), rand.Text(), rand.Text()[:lock.ListenerLength]}
}

// claim returns a claim that waits, for an owner of one letter.
func (b bare) claim(owner string, keys ...string) lock.Claim {
	token := b.listener + strings.Repeat(owner, lock.TokenLength-lock.ListenerLength)
	return lock.Claim{Hold: lock.Hold{Namespace: b.namespace, Keys: keys, Token: token}, Owner: owner, TTL: long, Wait: long}
}

func (b bare) ask(claim lock.Claim, wantGrant bool) lock.Answer {
	b.t.Helper()
	answer, err := b.store.Acquire(b.t.Context(), claim)
	rig.Must(b.t, err)
	if (answer.Serial > 0) != wantGrant {
		b.t.Fatalf("the claim of %s got %+v, want a grant: %t", claim.Owner, answer, wantGrant)
	}
	return answer
}

func (b bare) release(claim lock.Claim) {
	b.t.Helper()
	_, err := b.store.Release(b.t.Context(), claim.Hold)
	rig.Must(b.t, err)
}

func (s suite) repeatedClaim(t *testing.T) {
	b := s.bare(t)
	holder, waiter := b.claim("h", "k"), b.claim("w", "k")
	b.ask(holder, true)
	if first, again := b.ask(waiter, false), b.ask(waiter, false); first.Ticket <= 1 || again.Ticket != first.Ticket {
		t.Fatalf("one waiter got the tickets %d and %d", first.Ticket, again.Ticket)
	}
	holder.TTL = time.Second
	b.ask(holder, true)
	if left := b.ask(waiter, false).Blocker.Remaining; left <= time.Second {
		t.Fatalf("a repeated claim cut the lock down to %s", left)
	}
	b.release(holder)
	b.ask(waiter, true)
	b.release(waiter)
	b.ask(holder, true) // the waiter left no second place behind
}

func (s suite) tickets(t *testing.T) {
	b := s.bare(t)
	holder, first, second, late := b.claim("h", "x"), b.claim("z", "x", "y"), b.claim("a", "x"), b.claim("l", "y")
	b.ask(holder, true)
	first.Ticket = b.ask(first, false).Ticket
	b.ask(second, false)
	if blocker := b.ask(late, false).Blocker; blocker != (lock.Status{Key: "y"}) {
		t.Fatalf("a free key that is promised shows as %+v", blocker)
	}

	b.release(first) // it loses its place, and takes it again by its ticket
	b.ask(first, false)
	b.release(holder)
	b.ask(second, false)
	b.ask(late, false)
	b.ask(first, true)
	b.release(first)
	b.ask(second, true)
	b.ask(late, true)
}

func (s suite) wholeTTL(t *testing.T) {
	b := s.bare(t)
	holder, waiter := b.claim("h", "k"), b.claim("w", "k")
	waiter.TTL = 200 * time.Millisecond
	b.ask(holder, true)
	b.ask(waiter, false)
	time.Sleep(2 * time.Second)
	b.release(holder)
	asked := time.Now()
	b.ask(waiter, true)
	statuses, err := b.store.Status(t.Context(), b.namespace, waiter.Keys)
	rig.Must(t, err)
	// However slowly we look, the lock must not be due before its TTL is over.
	if span := time.Since(asked) + statuses[0].Remaining; span < waiter.TTL-2*time.Millisecond {
		t.Fatalf("the lock lasts %s from the claim, want %s", span, waiter.TTL)
	}
}

func (s suite) refreshedPlace(t *testing.T) {
	const brief = 250 * time.Millisecond
	b := s.bare(t)
	holder, dead, refreshed, last := b.claim("h", "k"), b.claim("d", "k"), b.claim("r", "k"), b.claim("l", "k")
	b.ask(holder, true)
	dead.Wait, refreshed.Wait = brief, brief
	b.ask(dead, false)
	refreshed.Ticket = b.ask(refreshed, false).Ticket
	refreshed.Wait = long
	b.ask(refreshed, false)
	time.Sleep(4 * brief)
	b.release(holder)
	b.ask(last, false)
	b.ask(refreshed, true)
}

func (s suite) wakeUp(t *testing.T) {
	b := s.bare(t)
	holder, first, second := b.claim("h", "k"), b.claim("a", "k"), b.claim("b", "k")
	b.ask(holder, true)
	b.ask(first, false)
	b.ask(second, false)

	ctx, cancel := context.WithCancel(t.Context())
	woken, ended := make(chan string, 4096), make(chan error, 1)
	go func() { ended <- b.store.Listen(ctx, b.listener, func(token string) { woken <- token }) }()
	await := func(want, mayRepeat string) {
		t.Helper()
		for {
			switch got := rig.Receive(t, "a wake-up", woken); got {
			case want:
				return
			case mayRepeat, "":
			default:
				t.Fatalf("%q was woken, want %q", got, want)
			}
		}
	}
	await("", "")
	b.release(holder)
	await(first.Token, "")
	b.release(first) // it gives up its place
	await(second.Token, first.Token)
	cancel()
	_ = rig.Receive(t, "Listen to return", ended)
}
