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

	"github.com/acuan/acuan/lock"
)

func init() {
	register("S12", hotLock)
	register("S13", distinctLocks)
}

const hotWorkers, hotClients = 16, 4

// contention is how a hot key fared. Waits are in milliseconds.
type contention struct{ changes, p99, longest float64 }

// hotLock sets each library to the settings that change owners most often, and
// compares each figure with the best that any of the three then reaches.
func hotLock(base *B) {
	b := newLockBench(base)
	guarded := b.server.Client(b)
	setups := append([]lockSetup{b.ours("defaults", lock.Config{}), b.ours("strict order", lock.Config{StrictOrder: true})},
		b.peers(10*time.Microsecond, 200*time.Microsecond, 2*time.Millisecond)...)
	clients := make([][hotClients]lockClient, len(setups))
	for i, setup := range setups {
		for c := range hotClients {
			client := setup.connect()
			clients[i][c] = func(ctx context.Context, key string, work func() error) error {
				if err := client(ctx, key, work); err != nil {
					return fmt.Errorf("%s (%s): %w", setup.library, setup.settings, err)
				}
				return nil
			}
		}
	}
	for _, load := range []struct {
		name string
		work func() error
	}{
		{"no work under the lock", func() error { return nil }},
		{"a round trip under the lock", func() error {
			return guarded.Do(context.Background(), guarded.B().Incr().Key("guarded").Build()).Error()
		}},
	} {
		figures := b.contendAll(clients, load.work)
		tuned := map[string]contention{}
		for i, setup := range setups {
			f := figures[i]
			b.Logf("%s: %s (%s): %.0f changes/s, p99 %.2f ms, longest %.1f ms", load.name, setup.library, setup.settings, f.changes, f.p99, f.longest)
			if setup.library != "acuan" && f.changes > tuned[setup.library].changes {
				tuned[setup.library] = f
			}
		}
		best := contention{0, math.Inf(1), math.Inf(1)}
		for _, f := range tuned {
			best = contention{max(best.changes, f.changes), min(best.p99, f.p99), min(best.longest, f.longest)}
		}
		b.AtLeast("changes of owner/s, "+load.name, figures[0].changes, best.changes, 2)
		b.TimesLess("p99 wait in ms, "+load.name, figures[0].p99, best.p99, 4)
		b.TimesLess("longest wait in ms, "+load.name, figures[0].longest, best.longest, 4)
	}
}

// contendAll returns the medians of each setup's figures.
func (b lockBench) contendAll(clients [][hotClients]lockClient, work func() error) []contention {
	p99s, longests := make([][]float64, len(clients)), make([][]float64, len(clients))
	sides := make([]func() float64, len(clients))
	for i := range clients {
		sides[i] = func() float64 {
			f := b.contend(clients[i], work)
			p99s[i], longests[i] = append(p99s[i], f.p99), append(longests[i], f.longest)
			return f.changes
		}
	}
	var figures []contention
	for i, changes := range b.Medians(3, sides...) {
		figures = append(figures, contention{changes, quantile(p99s[i], 0.5), quantile(longests[i], 0.5)})
	}
	return figures
}

func (b lockBench) contend(clients [hotClients]lockClient, work func() error) contention {
	var inside, owner, changes atomic.Int64
	var waits [hotWorkers][]float64
	// A library that loses a wake-up fails the row rather than hanging it.
	ctx, cancel := context.WithCancel(b.Context())
	defer time.AfterFunc(2*lockTTL, cancel).Stop()
	defer cancel()
	began := time.Now()
	b.Rate(hotWorkers, 400*time.Millisecond, func(worker, _ int) error {
		asked := time.Now()
		return clients[worker%hotClients](ctx, "hot", func() error {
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
	all := slices.Concat(waits[:]...)
	return contention{perSecond, quantile(all, 0.99), slices.Max(all)}
}

// distinctLocks measures both kinds of context, because a call that can be
// cancelled costs Acuan a goroutine.
func distinctLocks(base *B) {
	b := newLockBench(base)
	setups := append([]lockSetup{b.ours("defaults", lock.Config{})}, b.peers(time.Millisecond)...)
	for _, load := range []struct {
		callers string
		n       int
		ctx     context.Context
		target  float64
	}{
		{"one goroutine", 1, context.Background(), 1},
		{"one goroutine, cancellable", 1, b.Context(), 1},
		{"64 goroutines", 64, context.Background(), 2},
		{"64 goroutines, cancellable", 64, b.Context(), 2},
	} {
		var sides []func() float64
		for _, setup := range setups {
			client := setup.connect()
			sides = append(sides, func() float64 {
				return b.Rate(load.n, 300*time.Millisecond, func(caller, n int) error {
					return client(load.ctx, "item:"+strconv.Itoa(n*load.n+caller), func() error { return nil })
				})
			})
		}
		rates := b.Medians(5, sides...)
		for i, setup := range setups {
			b.Logf("%s: %s (%s): %.0f/s", load.callers, setup.library, setup.settings, rates[i])
		}
		b.AtLeast(fmt.Sprint("locks taken and released/s, ", load.callers), rates[0], slices.Max(rates[1:]), load.target)
	}
}
