package redislock

import (
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/lock"
)

// The model is the memory store, given a batch's releases and then its claims, one at a time.
func TestABatchAnswersAsItsStepsWouldAlone(t *testing.T) {
	t.Parallel()
	store, err := New(t.Context(), redistest.New(t).Client(t), Config{Timeout: time.Minute, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	keysOf := map[string][]string{"a": {"x"}, "b": {"x"}, "c": {"y"}, "d": {"z"}, "e": {"w"}, "f": {"y", "x"}, "g": {"v", "z"}}
	rapid.Check(t, func(t *rapid.T) {
		model, namespace := lock.NewMemoryStore(), rand.Text()
		anyStep := rapid.Custom(func(t *rapid.T) *step {
			owner := rapid.StringMatching("[a-g]").Draw(t, "owner")
			return &step{release: rapid.Bool().Draw(t, "release"), claim: lock.Claim{
				Hold:     lock.Hold{Namespace: namespace, Keys: keysOf[owner], Token: strings.Repeat(owner, lock.TokenLength)},
				Owner:    owner,
				TTL:      rapid.SampledFrom([]time.Duration{time.Hour, time.Hour, 2 * time.Hour}).Draw(t, "ttl"),
				Wait:     rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(t, "wait"),
				HandOver: owner < "d", // b and a want the same key
			}}
		})
		for _, batch := range rapid.SliceOfN(rapid.SliceOfN(anyStep, 1, 6), 1, 6).Draw(t, "batches") {
			if err := store.send(t.Context(), namespace, batch); err != nil {
				t.Fatal(err)
			}
			for _, st := range batch {
				if !st.release {
					continue
				}
				if want, _ := model.Release(t.Context(), st.claim.Hold); len(st.claim.Keys)-st.missed != want {
					t.Fatalf("%+v, want %d keys released", *st, want)
				}
			}
			for _, st := range slices.DeleteFunc(batch, func(st *step) bool { return st.release }) {
				if want, _ := model.Acquire(t.Context(), st.claim); gist(st.answer) != gist(want) {
					t.Fatalf("%+v, want %+v", *st, want)
				}
			}
		}
	})
}

// gist leaves out the numbers that depend on a store's clock.
func gist(a lock.Answer) lock.Answer {
	a.Serial, a.Ticket, a.Blocker.Remaining = min(a.Serial, 1), min(a.Ticket, 1), a.Blocker.Remaining.Round(time.Hour)
	return a
}
