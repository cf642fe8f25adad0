package relay

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"
)

// link is one client's connection and its twin to the server.
type link struct {
	ctx       context.Context // ends when the link is cut
	cut       func()
	lostBytes bool // guarded by Relay.mu
	stalled   bool // guarded by Relay.mu
}

// chunk is bytes on their way.
type chunk struct {
	data []byte
	due  time.Time
}

func (r *Relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		r.running.Go(func() { r.serve(client) })
	}
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial(r.network, r.target)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &link{ctx: ctx, cut: func() {
		cancel()
		_ = client.Close() // either may be closed already
		_ = server.Close()
	}}
	defer l.cut()

	r.mu.Lock()
	if r.closed || r.faults.refusing {
		r.mu.Unlock()
		return
	}
	r.links[l] = struct{}{}
	r.mu.Unlock()

	var pumps sync.WaitGroup
	pump := func(dir Direction, from, to net.Conn) {
		inFlight := make(chan chunk, 1024)
		pumps.Go(func() { r.read(l, dir, from, inFlight) })
		pumps.Go(func() { r.write(l, dir, to, inFlight) })
	}
	pump(ToServer, client, server)
	pump(ToClient, server, client)
	pumps.Wait()

	r.mu.Lock()
	delete(r.links, l)
	r.mu.Unlock()
}

func (r *Relay) read(l *link, dir Direction, from net.Conn, inFlight chan<- chunk) {
	defer close(inFlight)
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		delay, pass := r.admit(l, dir)
		if !pass {
			continue
		}
		select {
		case inFlight <- chunk{data: bytes.Clone(buf[:n]), due: time.Now().Add(delay)}:
		case <-l.ctx.Done():
			return
		}
	}
}

// admit decides what becomes of bytes that have just been read.
func (r *Relay) admit(l *link, dir Direction) (delay time.Duration, pass bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.faults.swallowed&dir != 0:
		l.lostBytes = true
		return 0, false
	case dir == ToServer:
		return r.faults.delayToServer, true
	default:
		return r.faults.delayToClient, true
	}
}

// write delivers what was read, even after its sender has hung up.
func (r *Relay) write(l *link, dir Direction, to net.Conn, inFlight <-chan chunk) {
	defer l.cut()
	for c := range inFlight {
		if !r.awaitDelivery(l, dir, c.due) {
			return
		}
		if _, err := to.Write(c.data); err != nil {
			return
		}
	}
	// The news that the sender has hung up is held back like any other.
	r.awaitDelivery(l, 0, time.Time{})
}

// awaitDelivery returns false if the link is cut first. With no direction it
// waits only while the link itself is stalled.
func (r *Relay) awaitDelivery(l *link, dir Direction, due time.Time) bool {
	for {
		r.mu.Lock()
		stalled, changed := l.stalled || r.faults.stalled&dir != 0, r.changed
		r.mu.Unlock()
		var arrived <-chan time.Time
		if wait := time.Until(due); wait > 0 {
			arrived = time.After(wait)
		} else if !stalled {
			return true
		}
		select {
		case <-arrived:
		case <-changed:
		case <-l.ctx.Done():
			return false
		}
	}
}
