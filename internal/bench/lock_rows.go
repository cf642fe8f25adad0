package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

func init() {
	register("S12", func(b *B) {
		hotLock(b, hotLayout{name: "a client each", clients: hotWorkers, idleTarget: 1.3})
	})
	register("S12", func(b *B) {
		hotLock(b, hotLayout{name: "4 clients", clients: 4, idleTarget: 2})
	})
	register("S13", distinctLocks)
}

const hotWorkers = 16

// hotLayout says how the workers are spread over clients, each of which stands for a process.
type hotLayout struct {
	name       string
	clients    int
	idleTarget float64 // with no work under the lock
}

// contention is how a hot key fared.
type contention struct {
	changes float64 // of owner, a second
	p99     float64 // of the waits, in milliseconds
}

// hotLock sets each library to the settings that change owners most often, and
// compares each figure with the best that any of the three then reaches.
func hotLock(base *B, layout hotLayout) {
	b := newLockBench(base)
	guarded := b.server.Client(b)
	setups := append([]lockSetup{b.ours()}, b.peers(10*time.Microsecond, 200*time.Microsecond, 2*time.Millisecond)...)
	clients := make([][]lockClient, len(setups))
	for i, setup := range setups {
		for range layout.clients {
			client := setup.connect()
			if i > 0 && layout.clients < hotWorkers {
				client = behindMutex(client)
			}
			clients[i] = append(clients[i], client)
		}
	}
	for _, load := range []struct {
		name   string
		target float64
		work   func() error
	}{
		{name: "a round trip under the lock", target: 2, work: func() error {
			return guarded.Do(context.Background(), guarded.B().Incr().Key("guarded").Build()).Error()
		}},
		{name: "no work under the lock", target: layout.idleTarget, work: func() error { return nil }},
	} {
		name := layout.name + ", " + load.name
		figures := b.contendAll(clients, load.work)
		tuned := map[string]contention{}
		for i, setup := range setups {
			b.Logf("%s: %s (%s): %.0f changes/s, p99 %.2f ms", name, setup.library, setup.settings, figures[i].changes, figures[i].p99)
			if i > 0 && figures[i].changes > tuned[setup.library].changes {
				tuned[setup.library] = figures[i]
			}
		}
		best := contention{p99: math.Inf(1)}
		for _, peer := range tuned {
			best = contention{changes: max(best.changes, peer.changes), p99: min(best.p99, peer.p99)}
		}
		b.AtLeast("changes of owner/s, "+name, figures[0].changes, best.changes, load.target)
		if layout.clients == hotWorkers {
			b.TimesLess("p99 wait in ms, "+name, figures[0].p99, best.p99, 4)
		}
	}
}

// behindMutex lets one caller of a process at a time contend in Redis, as a user of a
// peer would arrange. A channel serves callers in order, so it changes owners more often
// than a sync.Mutex.
func behindMutex(client lockClient) lockClient {
	mutex := make(chan struct{}, 1)
	return func(ctx context.Context, key string, work func() error) error {
		mutex <- struct{}{}
		defer func() { <-mutex }()
		return client(ctx, key, work)
	}
}

// contendAll returns the medians of each setup's figures.
func (b lockBench) contendAll(clients [][]lockClient, work func() error) []contention {
	p99s := make([][]float64, len(clients))
	sides := make([]func() float64, len(clients))
	for i := range clients {
		sides[i] = func() float64 {
			figure := b.contend(clients[i], work)
			p99s[i] = append(p99s[i], figure.p99)
			return figure.changes
		}
	}
	var figures []contention
	for i, changes := range b.Medians(9, sides...) {
		figures = append(figures, contention{changes: changes, p99: quantile(p99s[i], 0.5)})
	}
	return figures
}

func (b lockBench) contend(clients []lockClient, work func() error) contention {
	var inside, owner, changes atomic.Int64
	var waits [hotWorkers][]float64
	// A library that loses a wake-up fails the row rather than hanging it.
	ctx, cancel := context.WithCancel(b.Context())
	defer time.AfterFunc(2*lockTTL, cancel).Stop()
	defer cancel()
	began := time.Now()
	b.Rate(hotWorkers, 150*time.Millisecond, func(worker, _ int) error {
		asked := time.Now()
		return clients[worker%len(clients)](ctx, "hot", func() error {
			waits[worker] = append(waits[worker], time.Since(asked).Seconds()*1000)
			defer inside.Add(-1)
			if inside.Add(1) != 1 {
				return errors.New("two workers hold the lock")
			}
			if owner.Swap(int64(worker)) != int64(worker) {
				changes.Add(1)
			}
			return work()
		})
	})
	perSecond := float64(changes.Load()) / time.Since(began).Seconds()
	return contention{changes: perSecond, p99: quantile(slices.Concat(waits[:]...), 0.99)}
}

// distinctLocks measures both kinds of context, because a call that can be
// cancelled costs Acuan a goroutine.
func distinctLocks(base *B) {
	b := newLockBench(base)
	setups := append([]lockSetup{b.ours()}, b.peers(time.Millisecond)...)
	for _, load := range []struct {
		callers string
		n       int
		ctx     context.Context
		target  float64
	}{
		// One goroutine makes two round trips with any library, so it has no target.
		{callers: "one goroutine", n: 1, ctx: context.Background()},
		{callers: "one goroutine, cancellable", n: 1, ctx: b.Context()},
		{callers: "64 goroutines", n: 64, ctx: context.Background(), target: 2},
		{callers: "64 goroutines, cancellable", n: 64, ctx: b.Context(), target: 2},
	} {
		var sides []func() float64
		for _, setup := range setups {
			client := setup.connect()
			sides = append(sides, func() float64 {
				return b.Rate(load.n, 100*time.Millisecond, func(caller, n int) error {
					return client(load.ctx, "item:"+strconv.Itoa(n*load.n+caller), func() error { return nil })
				})
			})
		}
		rates := b.Medians(21, sides...)
		for i, setup := range setups {
			b.Logf("%s: %s (%s): %.0f/s", load.callers, setup.library, setup.settings, rates[i])
		}
		b.AtLeast(fmt.Sprint("locks taken and released/s, ", load.callers), rates[0], slices.Max(rates[1:]), load.target)
	}
}
