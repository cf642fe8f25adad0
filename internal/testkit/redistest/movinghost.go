package redistest

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/redis/rueidis"
)

// MovingHost is a real primary and replica behind one host name, as managed services offer.
type MovingHost struct {
	primary atomic.Pointer[Server] // where the name leads
	replica *Server
}

// NewMovingHost starts the two servers, which end with the test.
func NewMovingHost(t testing.TB) *MovingHost {
	t.Helper()
	h := &MovingHost{}
	primary := newReal(t, []string{"repl-diskless-sync no"})
	h.primary.Store(primary)
	h.replica = newReal(t, []string{fmt.Sprint("replicaof 127.0.0.1 ", primary.port)})
	must(t, h.replica.awaitReply("master_link_status:up", "INFO", "replication"))
	return h
}

// Client returns a new client that is closed with the test. Each connection that it
// opens leads to the primary of that moment.
func (h *MovingHost) Client(t testing.TB) rueidis.Client {
	t.Helper()
	options := h.primary.Load().Options()
	options.PipelineMultiplex = 2 // four connections, as on a larger machine
	options.DialCtxFn = func(ctx context.Context, _ string, dialer *net.Dialer, _ *tls.Config) (net.Conn, error) {
		return dialer.DialContext(ctx, "tcp", h.primary.Load().Addr())
	}
	return Connect(t, options)
}

// Failover makes the two servers change roles, with no write lost, and moves the
// name. Open connections stay with the old primary.
func (h *MovingHost) Failover(t testing.TB) {
	t.Helper()
	demoted, promoted := h.primary.Load(), h.replica
	awaitReplication(t, demoted, promoted)
	promoted.must(t, "REPLICAOF", "NO", "ONE")
	demoted.must(t, "REPLICAOF", "127.0.0.1", strconv.Itoa(promoted.port))
	h.primary.Store(promoted)
	h.replica = demoted
}
