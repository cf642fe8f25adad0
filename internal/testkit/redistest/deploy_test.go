//go:build deploy

package redistest

import (
	"testing"

	"github.com/redis/rueidis"
)

func TestClusterHasThreeNodes(t *testing.T) {
	t.Parallel()
	client := NewCluster(t).Client(t)
	if client.Mode() != rueidis.ClientModeCluster || len(client.Nodes()) != 3 {
		t.Fatalf("mode %s with %d nodes", client.Mode(), len(client.Nodes()))
	}
}

func TestFailoverKeepsOnlyReplicatedWrites(t *testing.T) {
	t.Parallel()
	s := NewSentinel(t)
	s.Primary.must(t, "SET", "kept", "v")
	s.Sync(t)
	s.Lag(t)
	s.Primary.must(t, "SET", "lost", "v")
	s.Failover(t)
	client := s.Client(t)
	must(t, client.Do(t.Context(), client.B().Get().Key("kept").Build()).Error())
	if err := client.Do(t.Context(), client.B().Get().Key("lost").Build()).Error(); !rueidis.IsRedisNil(err) {
		t.Fatalf("the write made during the lag: %v, want no value", err)
	}
}
