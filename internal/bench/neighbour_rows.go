//go:build linux

package main

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/acuan/acuan/refdata"
)

func init() { register("S20", noisyNeighbours) }

// A disturbance begins what one tenant does to a server, and returns how to end it.
type disturbance func() (end func())

// noisyNeighbours compares another tenant's p99 during a disturbance with its p99
// while loops that do not touch Acuan use as much of the CPU.
func noisyNeighbours(b *B) {
	s, villages := servedVillages(b)
	s.createSet("quiet")
	s.load("quiet", entriesOf(villages[:200]))
	oldVersions := s.rewriteAfterEdits(villages, 40)
	client := b.dial(s.addr, 1)[0]
	read := s.requestHead("quiet", "GET", "/resolve?valueSet=quiet&code="+villages[0][0]) + "\r\n"
	write := s.requestHead("quiet", "POST", "/tenant-codes")
	sent := 0
	// Each write makes the next read load the tenant's codes again.
	p99 := func() (reads, writes float64) {
		var readTimes, writeTimes []float64
		for end := time.Now().Add(4 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			sent++
			body := fmt.Sprintf(`{"valueSet":"quiet","code":"Q%d","labels":[{"locale":"en","label":"q"}]}`, sent)
			writeTimes = append(writeTimes, 1e3*b.Seconds(func() error { return errorOf(client.send(keyed(write, sent, body))) }))
			readTimes = append(readTimes, 1e3*b.Seconds(func() error { return errorOf(client.send([]byte(read))) }))
		}
		return quantile(readTimes, 0.99), quantile(writeTimes, 0.99)
	}
	idle := coresUsedBy(func() { p99() })

	for _, c := range []struct {
		name  string
		begin disturbance
	}{
		{"20 writes wait for a held set", s.holdVillages},
		{"128 whole lists are read slowly", func() func() { return readSlowly(b, s.addr, s.requestHead, "village", 128) }},
		{"40 revisions from before a full import are read", func() func() { return s.readRevisions(villages[0][0], oldVersions) }},
	} {
		var reads, writes float64
		end := c.begin()
		cores := coresUsedBy(func() { reads, writes = p99() }) - idle
		end()
		stop := spin(cores)
		fairReads, fairWrites := p99()
		stop()
		b.Within("p99 ms of another tenant's reads while "+c.name, reads, fairReads, 5)
		b.Within("p99 ms of its writes", writes, fairWrites, 5)
	}
}

func keyed(head string, key int, body string) []byte {
	return fmt.Appendf(nil, "%sIdempotency-Key: %d\r\nContent-Length: %d\r\n\r\n%s", head, key, len(body), body)
}

// rewriteAfterEdits makes some versions, and then changes every code. It returns those versions.
func (s servedLists) rewriteAfterEdits(villages [][2]string, edits int) (versions []int64) {
	for i := range edits {
		s.relabel("village", villages[i][0], "edited")
		set, err := s.GetValueSet(s.Context(), "village")
		s.Must(err)
		versions = append(versions, set.Version)
	}
	renamed := slices.Clone(villages)
	for i := range renamed {
		renamed[i][1] += " (new)"
	}
	s.load("village", entriesOf(renamed))
	return versions
}

// sendUnread sends a request on a connection of its own, and leaves the answer unread until the connection is closed.
func sendUnread(b *B, addr string, request []byte) net.Conn {
	conn, err := net.Dial("tcp", addr)
	b.Must(err)
	b.Must(errorOf(conn.Write(request)))
	return conn
}

func closing(conns []net.Conn) func() {
	return func() {
		for _, conn := range conns {
			_ = conn.Close()
		}
	}
}

func (s servedLists) holdVillages() (end func()) {
	tx, err := s.pool.Begin(s.Context())
	s.Must(err)
	s.Must(errorOf(s.WithTx(tx).CreateCode(s.Context(), listSteward, "village", refdata.CodeInput{Code: "HELD", Labels: []refdata.Label{{Locale: "en", Label: "h"}}})))
	var conns []net.Conn
	for i := range 20 {
		head := s.requestHead(fmt.Sprint("waiting", i), "POST", "/tenant-codes")
		conns = append(conns, sendUnread(s.B, s.addr, keyed(head, i, `{"valueSet":"village","code":"W","labels":[{"locale":"en","label":"w"}]}`)))
	}
	return func() {
		s.Must(tx.Rollback(s.Context()))
		closing(conns)()
	}
}

// readSlowly has one tenant open lists that share nothing, each in a locale and at a date of its own.
func readSlowly(b *B, addr string, requestHead func(tenant, method, target string) string, set string, readers int) (end func()) {
	head := requestHead("noisy", "GET", "/tenant-codes?mode=resolved&valueSet="+set+"&OPTIONS")
	var conns []net.Conn
	for i := range readers {
		options := fmt.Sprintf("asOf=%d&locale=en-x-r%d", 1900+i, i)
		conns = append(conns, sendUnread(b, addr, []byte(strings.Replace(head, "OPTIONS", options, 1)+"\r\n")))
	}
	return closing(conns)
}

func (s servedLists) readRevisions(code string, versions []int64) (end func()) {
	head := s.requestHead("noisy", "GET", "/resolve?valueSet=village&code="+code+"&revision=VERSION")
	var conns []net.Conn
	for _, version := range versions {
		conns = append(conns, sendUnread(s.B, s.addr, []byte(strings.Replace(head, "VERSION", fmt.Sprint(version), 1)+"\r\n")))
	}
	return func() {
		closing(conns)()
		time.Sleep(time.Second) // the load that has begun is finished
	}
}

// coresUsedBy is how many cores this process keeps busy during work. PostgreSQL's share is not counted.
func coresUsedBy(work func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before, began := used(), time.Now()
	work()
	return float64(used()-before) / float64(time.Since(began))
}

// spin keeps that many cores busy until it is stopped.
func spin(cores float64) (stop func()) {
	const period = 100 * time.Millisecond
	var stopped atomic.Bool
	var loops sync.WaitGroup
	for ; cores > 0; cores-- {
		busy := time.Duration(min(cores, 1) * float64(period))
		loops.Go(func() {
			for !stopped.Load() {
				for began := time.Now(); time.Since(began) < busy; {
				}
				time.Sleep(period - busy)
			}
		})
	}
	return func() {
		stopped.Store(true)
		loops.Wait()
	}
}
