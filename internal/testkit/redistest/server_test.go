package redistest

import (
	"strings"
	"testing"

	"github.com/redis/rueidis"
)

func TestRestartKeepsOrLosesData(t *testing.T) {
	check := func(t *testing.T) {
		s := New(t)
		s.must(t, "SET", "k", "v")
		s.Stop()
		if _, err := s.Command("PING"); err == nil {
			t.Fatal("a stopped server answered")
		}
		must(t, s.Restart())
		if _, err := s.Command("GET", "k"); err != nil {
			t.Fatalf("after Restart: %v", err)
		}
		must(t, s.RestartEmpty())
		if _, err := s.Command("GET", "k"); !rueidis.IsRedisNil(err) {
			t.Fatalf("after RestartEmpty: %v, want no value", err)
		}
		s.must(t, "SET", "short", "v", "PX", "20")
		must(t, s.awaitReply("0", "EXISTS", "short"))
	}
	t.Run("as found", check)
	t.Run("miniredis", func(t *testing.T) {
		hideRedis(t, "")
		check(t)
	})
}

func TestInsistingOnARealServerSaysWhatToInstall(t *testing.T) {
	hideRedis(t, "1")
	if _, err := Start(); err == nil || !strings.Contains(err.Error(), "install") {
		t.Fatalf("got %v", err)
	}
}

func hideRedis(t *testing.T, insist string) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(envBinary, "")
	t.Setenv(envReal, insist)
}
