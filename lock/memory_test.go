package lock_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/stresstest"
	"github.com/acuan/acuan/lock/locktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestMemoryStore(t *testing.T) {
	t.Parallel()
	store := lock.NewMemoryStore()
	locktest.Run(t, func(*testing.T) lock.Store { return store })
}

func TestMemoryStoreHandsOver(t *testing.T) {
	t.Parallel()
	stresstest.HandOver(t, lock.NewMemoryStore())
}

func TestNamesLeaveNothingBehind(t *testing.T) {
	stresstest.Names(t, lock.NewMemoryStore(), stresstest.MemoryNames)
}
