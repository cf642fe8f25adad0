package redistest

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"
)

// MasterSet is the name under which the Sentinels know the primary.
const MasterSet = "acuan"

// Sentinel is a real primary and replica, watched by three Sentinels.
type Sentinel struct {
	Primary, Replica *Server
	Sentinels        []*Server
}

// NewSentinel starts the five servers, which end with the test, and waits
// until a failover could succeed. config applies to the primary and replica.
func NewSentinel(t testing.TB, config ...string) *Sentinel {
	t.Helper()
	config = append([]string{"repl-diskless-sync no"}, config...)
	s := &Sentinel{Primary: newReal(t, config)}
	s.Replica = newReal(t, append(config, fmt.Sprint("replicaof 127.0.0.1 ", s.Primary.port)))
	must(t, s.Replica.awaitReply("master_link_status:up", "INFO", "replication"))
	for range 3 {
		s.Sentinels = append(s.Sentinels, newReal(t, []string{
			fmt.Sprintf("sentinel monitor %s 127.0.0.1 %d 2", MasterSet, s.Primary.port),
			fmt.Sprintf("sentinel down-after-milliseconds %s 1500", MasterSet),
			fmt.Sprintf("sentinel failover-timeout %s 3000", MasterSet),
		}, "--sentinel"))
	}
	for _, sentinel := range s.Sentinels {
		must(t, sentinel.awaitReply("slaves=1,sentinels=3", "INFO", "sentinel"))
	}
	return s
}

// Options returns options for a client that follows the primary.
func (s *Sentinel) Options() rueidis.ClientOption {
	return rueidis.ClientOption{
		InitAddress:  addrs(s.Sentinels),
		DisableCache: true,
		Sentinel:     rueidis.SentinelOption{MasterSet: MasterSet, TopologyRefreshInterval: time.Second},
	}
}

// Client returns a new client that is closed with the test.
func (s *Sentinel) Client(t testing.TB) rueidis.Client {
	t.Helper()
	return Connect(t, s.Options())
}

// Sync waits until the replica has every write made so far.
func (s *Sentinel) Sync(t testing.TB) {
	t.Helper()
	awaitReplication(t, s.Primary, s.Replica)
}

func awaitReplication(t testing.TB, primary, replica *Server) {
	t.Helper()
	const key = "redistest:sync"
	mark := strconv.FormatInt(time.Now().UnixNano(), 10)
	primary.must(t, "SET", key, mark)
	must(t, replica.awaitReply(mark, "GET", key))
	primary.must(t, "DEL", key)
}

// Lag stops replication, so that a failover loses every later write.
func (s *Sentinel) Lag(t testing.TB) {
	t.Helper()
	s.Replica.must(t, "CONFIG", "SET", "masterauth", "refused")
	s.Primary.must(t, "CLIENT", "KILL", "TYPE", "replica")
}

// Failover kills the primary and waits until every Sentinel names the replica
// instead. The two fields change places, and the new Replica is left stopped.
func (s *Sentinel) Failover(t testing.TB) {
	t.Helper()
	s.Primary.Kill()
	s.Primary, s.Replica = s.Replica, s.Primary
	for _, sentinel := range s.Sentinels {
		must(t, sentinel.awaitReply("address="+s.Primary.Addr(), "INFO", "sentinel"))
	}
}
