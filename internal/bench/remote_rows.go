package main

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/remote"
	"github.com/acuan/acuan/server"
)

func init() {
	register("S14", remoteResolve)
	register("S15", remoteVisibility)
	register("S16", remoteColdStart)
}

func (s servedLists) remoteConfig() remote.Config {
	_, secret, err := server.CreateToken(s.Context(), s.pool, server.TokenInput{AllTenants: true, Role: access.Reader})
	s.Must(err)
	return remote.Config{URL: "http://" + s.addr, Token: secret, Preload: []string{"village"}, Logger: slog.New(slog.DiscardHandler)}
}

func (b *B) remotePort(config remote.Config) *remote.Port {
	port, err := remote.New(b.Context(), config)
	b.Must(err)
	b.Cleanup(port.Close)
	return port
}

func servedVillages(b *B) (servedLists, [][2]string) {
	file, villages := villageFile(b)
	s := serveLists(b)
	s.createSet("village")
	s.loadVillages("village", file)
	return s, villages
}

func remoteResolve(b *B) {
	s, villages := servedVillages(b)
	s.overrideSome("village", []string{"acme"}, 10)
	b.remotePort(s.remoteConfig())
	// The server has now loaded and encoded the set, so a second client counts alone.
	empty := liveHeap()
	port := b.remotePort(s.remoteConfig())
	b.Must(errorOf(port.List(b.Context(), "acme", "village", refdata.ListQuery{Paging: refdata.Paging{Limit: 1}})))
	b.AtMost("bytes a code in a remote client", (liveHeap()-empty)/float64(len(villages)), 400)

	order := rand.New(rand.NewPCG(3, 3)).Perm(len(villages))
	resolve := func(r *refdata.Resolver) func(int) error {
		return func(i int) error {
			return errorOf(r.ResolveCode(b.Context(), "acme", "village", villages[order[i%len(order)]][0], refdata.Options{}))
		}
	}
	ours, local := resolve(port.Resolver), resolve(s.Resolver)
	m := b.Medians(7, func() float64 { return b.microsEach(1_000_000, ours) }, func() float64 { return b.microsEach(1_000_000, local) })
	b.Within("µs a remote ResolveCode, against the server's own", m[0], m[1], 1.1)
	b.AtMost("allocations a remote ResolveCode", testing.AllocsPerRun(10_000, func() { b.Must(ours(1)) }), 0)
}

// remoteVisibility times from a write's return until each client has applied it. All
// clients share the server's two cores.
func remoteVisibility(b *B) {
	const clients, edits = 100, 20
	_, villages := villageFile(b)
	s := serveLists(b)
	s.createSet("village")
	s.load("village", entriesOf(villages[:2000]))
	code := villages[0][0]

	var mu sync.Mutex
	var wanted string
	seen := make(chan time.Time, clients)
	config := s.remoteConfig()
	for range clients {
		var port atomic.Pointer[remote.Port]
		var last string
		config.Observe = func(op remote.Operation, _ time.Duration, _ error) {
			if op != remote.OperationWatch || port.Load() == nil {
				return
			}
			got, _ := port.Load().ResolveCode(b.Context(), "", "village", code, refdata.Options{})
			mu.Lock()
			defer mu.Unlock()
			if got.Label == wanted && got.Label != last {
				last = got.Label
				seen <- time.Now()
			}
		}
		port.Store(b.remotePort(config))
	}
	p99 := func(writer lists, name string) float64 {
		var waits []float64
		for i := range edits {
			time.Sleep(time.Duration(200+7*i) * time.Millisecond) // at every point between two polls
			mu.Lock()
			wanted = fmt.Sprint(name, i)
			mu.Unlock()
			writer.relabel("village", code, fmt.Sprint(name, i))
			committed := time.Now()
			for range clients {
				waits = append(waits, 1e3*(<-seen).Sub(committed).Seconds())
			}
		}
		return quantile(waits, 0.99)
	}
	b.AtMost("p99 ms from commit to visible in 100 remote clients, through the writing node", p99(s.lists, "same"), 50)
	b.AtMost("the same through another node", p99(s.coldNode(), "other"), 300)
}

// countingTransport adds up the bytes of requests and responses, headers included.
type countingTransport struct{ bytes atomic.Int64 }

type countingConn struct {
	net.Conn
	bytes *atomic.Int64
}

func (c countingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

func (c countingConn) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return c.Conn.Write(p)
}

func (t *countingTransport) client() *http.Client {
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return countingConn{Conn: conn, bytes: &t.bytes}, err
	}
	return &http.Client{Transport: &http.Transport{DialContext: dial}}
}

func remoteColdStart(b *B) {
	s, villages := servedVillages(b)
	code := villages[500][0]
	plain := s.remoteConfig()
	stored := plain
	stored.CacheDir = b.TempDir()
	start := func(config remote.Config) func() float64 {
		return func() float64 {
			var port *remote.Port
			defer func() { port.Close() }()
			return 1e3 * b.Seconds(func() (err error) {
				port, err = remote.New(b.Context(), config)
				return err
			})
		}
	}
	b.Logf("the first client, for which the server loads and encodes the set, starts in %.0f ms", start(stored)())
	m := b.Medians(7, start(plain), start(stored), func() float64 {
		cold := s.coldNode()
		defer cold.Close()
		return cold.readMillis("", "village", code)
	})
	b.Within("ms of a remote client's cold start on 83,762 codes, against a cold load from PostgreSQL", m[0], m[2], 1.5)
	b.Within("the same from CacheDir", m[1], m[2], 1)

	var counted countingTransport
	plain.HTTPClient = counted.client()
	port := b.remotePort(plain)
	time.Sleep(time.Second) // its request for changes is then waiting
	b.Logf("the whole set takes %.0f kB", float64(counted.bytes.Swap(0))/1e3)
	s.relabel("village", code, "edited")
	time.Sleep(time.Second)
	if got, err := port.ResolveCode(b.Context(), "", "village", code, refdata.Options{}); err != nil || got.Label != "edited" {
		b.Fatalf("after the edit: %v, %v", got, err)
	}
	b.AtMost("bytes in both directions after one edit", float64(counted.bytes.Load()), 2000)
}
