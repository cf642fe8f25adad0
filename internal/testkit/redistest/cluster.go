package redistest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/rueidis"
)

// Cluster is a real Redis Cluster of three primaries.
type Cluster struct {
	Nodes []*Server
}

// NewCluster starts a Cluster that ends with the test. It takes a few seconds.
func NewCluster(t testing.TB, config ...string) *Cluster {
	t.Helper()
	const nodes, slots = 3, 16384
	c := &Cluster{}
	for i := range nodes {
		node := newReal(t, append([]string{"cluster-enabled yes"}, config...))
		c.Nodes = append(c.Nodes, node)
		add := []string{"CLUSTER", "ADDSLOTS"}
		for slot := i * slots / nodes; slot < (i+1)*slots/nodes; slot++ {
			add = append(add, strconv.Itoa(slot))
		}
		node.must(t, add...)
		node.must(t, "CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		for _, earlier := range c.Nodes[:i] {
			node.must(t, "CLUSTER", "MEET", "127.0.0.1", strconv.Itoa(earlier.port))
		}
	}
	for _, node := range c.Nodes {
		must(t, node.awaitReply("cluster_state:ok", "CLUSTER", "INFO"))
	}
	return c
}

// Options returns client options for the Cluster.
func (c *Cluster) Options() rueidis.ClientOption {
	return rueidis.ClientOption{InitAddress: addrs(c.Nodes), DisableCache: true}
}

// Client returns a new client that is closed with the test.
func (c *Cluster) Client(t testing.TB) rueidis.Client {
	t.Helper()
	return Connect(t, c.Options())
}

func newReal(t testing.TB, config []string, args ...string) *Server {
	t.Helper()
	bin, err := findBinary()
	must(t, err)
	s, err := startReal(bin, config, args...)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func (s *Server) must(t testing.TB, args ...string) {
	t.Helper()
	_, err := s.Command(args...)
	must(t, err)
}

// awaitReply repeats a command until its reply contains want.
func (s *Server) awaitReply(want string, args ...string) error {
	return await(func() error {
		reply, err := s.Command(args...)
		if err == nil && !strings.Contains(reply.String(), want) {
			return fmt.Errorf("%v on %s lacks %q: %s", args, s.Addr(), want, reply.String())
		}
		return err
	})
}

func addrs(servers []*Server) (list []string) {
	for _, s := range servers {
		list = append(list, s.Addr())
	}
	return list
}
