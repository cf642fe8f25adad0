package stresstest

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// HandOver tests a store that grants a lock in its release, which the contract leaves optional.
func HandOver(t *testing.T, store lock.Store) {
	listener, namespace := rand.Text()[:lock.ListenerLength], rand.Text()
	messages := make(chan string, 16)
	ctx, stop := context.WithCancel(t.Context())
	listening := make(chan error)
	go func() { listening <- store.Listen(ctx, listener, func(message string) { messages <- message }) }()
	defer func() {
		stop()
		<-listening
	}()
	rig.Receive(t, "the subscription", messages)

	claimOf := func(owner string) lock.Claim {
		token := listener + strings.Repeat(owner, lock.TokenLength-lock.ListenerLength)
		hold := lock.Hold{Namespace: namespace, Keys: []string{"k"}, Token: token}
		return lock.Claim{Hold: hold, Owner: owner, TTL: time.Hour, Wait: time.Minute, HandOver: true}
	}
	ask := func(claim lock.Claim) lock.Answer {
		t.Helper()
		answer, err := store.Acquire(ctx, claim)
		rig.Must(t, err)
		return answer
	}
	// release returns the serial that next is told of, or 0 if it is only woken.
	release := func(holder, next lock.Claim) int64 {
		t.Helper()
		released, err := store.Release(ctx, holder.Hold)
		rig.Must(t, err)
		message := rig.Receive(t, "a message", messages)
		digits, isForNext := strings.CutPrefix(message, next.Token)
		if released != 1 || !isForNext {
			t.Fatalf("%s released %d keys with the message %q, want 1 and a message for %s", holder.Owner, released, message, next.Owner)
		}
		serial, _ := strconv.ParseInt(digits, 10, 64)
		return serial
	}

	holder, heir, quitter, plain := claimOf("h"), claimOf("a"), claimOf("q"), claimOf("p")
	plain.HandOver = false
	first := ask(holder).Serial
	ask(heir)
	ask(quitter)
	ask(plain)

	handed := release(holder, heir)
	if handed <= first {
		t.Fatalf("the hand-over has the serial %d, want one above %d", handed, first)
	}
	if blocker := ask(plain).Blocker; blocker.Owner != heir.Owner || blocker.Remaining > heir.Wait || blocker.Remaining < heir.Wait-rig.Patience {
		t.Fatalf("after the hand-over the key is %+v, want it held by %s for what was left of its place", blocker, heir.Owner)
	}
	repeated := ask(heir).Serial // as it does if the message is lost or late
	if left := ask(plain).Blocker.Remaining; repeated <= handed || left <= heir.Wait {
		t.Fatalf("a claim after the hand-over got the serial %d and %s, want one above %d and a whole TTL", repeated, left, handed)
	}

	if serial := release(heir, quitter); serial <= repeated {
		t.Fatalf("the second hand-over has the serial %d, want one above %d", serial, repeated)
	}
	if serial := release(quitter, plain); serial != 0 {
		t.Fatalf("a claim that allows no hand-over was told of the serial %d", serial)
	}
	if answer := ask(plain); answer.Serial == 0 {
		t.Fatalf("the waiter that was only woken got %+v, want the lock", answer)
	}
}
