package stresstest

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// event is the taking or the giving up of one key.
type event struct {
	key   string
	fence int64
	takes bool
}

type keyState struct {
	held  bool
	fence int64
}

// fencedMutex lets a key be taken only when it is free, with a higher fence than ever.
var fencedMutex = porcupine.Model{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byKey := map[string][]porcupine.Operation{}
		for _, op := range history {
			key := op.Input.(event).key
			byKey[key] = append(byKey[key], op)
		}
		for _, part := range byKey {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() any { return keyState{} },
	Step: func(state, input, _ any) (bool, any) {
		s, e := state.(keyState), input.(event)
		if e.takes {
			return !s.held && e.fence > s.fence, keyState{true, e.fence}
		}
		return s.held && e.fence == s.fence, keyState{false, s.fence}
	},
}

// history records leases as their holders saw them.
type history struct {
	began time.Time
	mu    sync.Mutex
	ops   []porcupine.Operation
	taken int
	lost  int
}

func (h *history) now() int64 { return int64(time.Since(h.began)) }

// hold takes the lock and keeps it for d or until it is lost. The key counts
// as given up only after the last moment at which the lease said it was good.
func (h *history) hold(ctx context.Context, locker *lock.Locker, req lock.Request, d time.Duration) {
	asked := h.now()
	lease, err := locker.Acquire(ctx, req)
	if err != nil {
		time.Sleep(5 * time.Millisecond)
		return
	}
	granted, lastGood := h.now(), asked
	var lost bool
	for {
		now := h.now()
		lost = lease.Context().Err() != nil
		if lost {
			break
		}
		lastGood = now
		if now-granted >= int64(d) {
			break
		}
		time.Sleep(time.Millisecond)
	}
	_ = lease.Release() // it fails whenever the network does
	released := h.now()

	h.mu.Lock()
	defer h.mu.Unlock()
	h.taken++
	if lost {
		h.lost++
	}
	for _, key := range req.Keys {
		h.ops = append(h.ops,
			porcupine.Operation{Input: event{key, lease.Fence(), true}, Call: asked, Return: granted},
			porcupine.Operation{Input: event{key, lease.Fence(), false}, Call: lastGood, Return: released})
	}
}

const historyTTL = 300 * time.Millisecond

// record has nine workers on three Lockers contend until ctx ends.
func record(ctx context.Context, lockers [3]*lock.Locker) *history {
	h, base := &history{began: time.Now()}, rig.Request(historyTTL)
	var workers sync.WaitGroup
	for worker := range 9 {
		random := rand.New(rand.NewPCG(2, uint64(worker))) //nolint:gosec // seeded on purpose
		workers.Go(func() {
			for req := base; ctx.Err() == nil; {
				req.Keys = [][]string{{"x"}, {"x"}, {"x"}, {"y"}, {"y", "x"}}[random.IntN(5)]
				d := time.Duration(random.IntN(2)) * time.Millisecond
				if random.IntN(150) == 0 {
					d = 2 * historyTTL
				}
				h.hold(ctx, lockers[worker%len(lockers)], req, d)
			}
		})
	}
	workers.Wait()
	return h
}

func (h *history) check() porcupine.CheckResult {
	return porcupine.CheckOperationsTimeout(fencedMutex, h.ops, time.Minute)
}

// History checks mutual exclusion and rising fences while each client's
// traffic is delayed, stalled, swallowed and cut at random.
func History(t *testing.T, s Server) {
	ctx, stop := context.WithCancel(t.Context())
	var lockers [3]*lock.Locker
	var saboteurs sync.WaitGroup
	var relays [len(lockers)]*relay.Relay
	for i := range lockers {
		lockers[i], relays[i] = s.relayed(t)
	}
	for i, r := range relays {
		saboteurs.Go(func() { sabotage(r, rand.New(rand.NewPCG(3, uint64(i)))) }) //nolint:gosec // seeded on purpose
	}
	go func() {
		saboteurs.Wait()
		stop()
	}()
	h := record(ctx, lockers)
	t.Logf("%d leases, of which %d were lost", h.taken, h.lost)
	if result := h.check(); result != porcupine.Ok || h.taken < 10 {
		t.Fatalf("the history of %d leases is %s", h.taken, result)
	}
}

func sabotage(r *relay.Relay, random *rand.Rand) {
	for range faultsPerClient {
		time.Sleep(time.Duration(random.Int64N(int64(4 * historyTTL))))
		direction := []relay.Direction{relay.ToServer, relay.ToClient, relay.Both}[random.IntN(3)]
		switch random.IntN(4) {
		case 0:
			r.Delay(direction, time.Duration(random.Int64N(int64(historyTTL/2))))
		case 1:
			r.Stall(direction)
		case 2:
			r.Swallow(direction)
		default:
			r.Cut()
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * historyTTL))))
		r.Heal()
	}
}
