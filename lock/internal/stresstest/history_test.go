package stresstest

import (
	"context"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

func TestHistoryOfLockersThatShareNoStoreIsRefused(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	var lockers [3]*lock.Locker
	for i := range lockers {
		lockers[i] = rig.Locker(t, lock.NewMemoryStore(), lock.Config{})
	}
	if result := record(ctx, lockers).check(); result != porcupine.Illegal {
		t.Fatalf("the history is %s", result)
	}
}
