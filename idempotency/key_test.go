package idempotency

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func wantValidKey(t *testing.T, key string) {
	t.Helper()
	if got, refusal := headerKey(http.Header{KeyHeader: {key}}); got != key || refusal != nil {
		t.Errorf("the key %q is read as %q, %v", key, got, refusal)
	}
}

func TestGenerateKey(t *testing.T) {
	key := GenerateKey("payment")
	if !regexp.MustCompile(`^payment_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString(key) || key == GenerateKey("payment") {
		t.Errorf("got %q, want payment_ and a new UUID", key)
	}
	for _, prefix := range []string{"", `"`, " a\r\n", strings.Repeat("é", 300)} {
		wantValidKey(t, GenerateKey(prefix))
	}
}

func TestDifferentPartsNeverGiveOneKey(t *testing.T) {
	long := strings.Repeat("x", 254)
	pieces := []string{"", "a", ":", "a:", "%3A", "%", `"`, " ", "\xff", "é", long, long + "a", long + "ab", BuildDeterministicKey(long + "ab")}
	lists := [][]string{nil}
	for i := 0; len(lists[i]) < 3; i++ {
		for _, piece := range pieces {
			lists = append(lists, append(slices.Clone(lists[i]), piece))
		}
	}
	seen := make(map[string][]string)
	for _, parts := range lists {
		key := BuildDeterministicKey(parts...)
		if other, taken := seen[key]; taken {
			t.Fatalf("%q and %q both give %q", parts, other, key)
		}
		seen[key] = parts
		wantValidKey(t, key)
	}
}
