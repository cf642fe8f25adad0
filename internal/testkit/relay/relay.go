// Package relay is a loopback TCP relay for tests. It stands between a client
// and a server, and delays, stalls, swallows or cuts their traffic.
//
//	r := relay.New(t, server.Addr())
//	client := connect(r.Addr())
//	r.Swallow(relay.ToClient) // requests take effect, replies are lost
//	r.Heal()
package relay

import (
	"net"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Direction says which traffic a fault applies to.
type Direction int

// The directions.
const (
	ToServer Direction = 1 << iota
	ToClient
	Both = ToServer | ToClient
)

// faults is what the relay is doing to traffic now.
type faults struct {
	delayToServer, delayToClient time.Duration
	stalled, swallowed           Direction
	refusing                     bool
}

// Relay forwards connections to one server. It is safe for concurrent use.
type Relay struct {
	listener        net.Listener
	network, target string
	running         sync.WaitGroup

	mu      sync.Mutex
	faults  faults
	changed chan struct{} // closed and replaced whenever faults changes
	links   map[*link]struct{}
	closed  bool
}

// New starts a relay to target that ends with the test. The target is a
// host:port, or the absolute path of a Unix socket.
func New(t testing.TB, target string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{listener: listener, network: "tcp", target: target, changed: make(chan struct{}), links: map[*link]struct{}{}}
	if filepath.IsAbs(target) {
		r.network = "unix"
	}
	r.running.Go(r.accept)
	t.Cleanup(r.Close)
	return r
}

// Addr returns the host:port for clients to connect to.
func (r *Relay) Addr() string { return r.listener.Addr().String() }

// Delay makes traffic from now on arrive d late, in order.
func (r *Relay) Delay(dir Direction, d time.Duration) {
	r.change(func(f *faults) {
		if dir&ToServer != 0 {
			f.delayToServer = d
		}
		if dir&ToClient != 0 {
			f.delayToClient = d
		}
	})
}

// Stall holds traffic back until Heal delivers it. This is how a short
// network outage looks over TCP, which sends lost packets again.
func (r *Relay) Stall(dir Direction) { r.change(func(f *faults) { f.stalled |= dir }) }

// StallOpen holds back all traffic of the present connections until Heal, and
// keeps them open at each end whatever the other does. New connections work.
// This is how it looks when a firewall or proxy has forgotten them.
func (r *Relay) StallOpen() {
	r.change(func(*faults) {
		for l := range r.links {
			l.stalled = true
		}
	})
}

// Swallow discards traffic without a word to either side. A stream with a gap
// is of no further use, so a connection that lost bytes is cut by Heal.
func (r *Relay) Swallow(dir Direction) { r.change(func(f *faults) { f.swallowed |= dir }) }

// Cut closes the present connections. New ones are accepted.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for l := range r.links {
		l.cut()
	}
}

// Refuse closes the present connections and every new one until Heal, as if
// the server were down.
func (r *Relay) Refuse() {
	r.change(func(f *faults) { f.refusing = true })
	r.Cut()
}

// Heal ends every fault.
func (r *Relay) Heal() {
	r.change(func(f *faults) {
		*f = faults{}
		for l := range r.links {
			l.stalled = false
			if l.lostBytes {
				l.cut()
			}
		}
	})
}

// Close cuts every connection and waits for the relay's goroutines.
func (r *Relay) Close() {
	r.change(func(*faults) { r.closed = true })
	_ = r.listener.Close() // fails only on a second Close
	r.Cut()
	r.running.Wait()
}

func (r *Relay) change(edit func(*faults)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit(&r.faults)
	close(r.changed)
	r.changed = make(chan struct{})
}
