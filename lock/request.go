package lock

import (
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits on a request. Lengths are in bytes.
const (
	MaxKeys       = 100
	MaxKeyLength  = 1024
	MaxNameLength = 256 // of a namespace or an owner
	MinTTL        = 10 * time.Millisecond
	MaxTTL        = 24 * time.Hour
	DefaultTTL    = 10 * time.Second
)

// Request says what to lock and how. Only Keys is required. Names are any
// UTF-8 text without NUL, and are compared byte for byte.
type Request struct {
	// Namespace sets these keys apart from equal keys elsewhere. On Redis
	// Cluster a namespace lives on one node.
	Namespace string
	// Keys are taken all or none. A key named twice counts once.
	Keys []string
	// Owner is shown to those who find the lock held. It grants nothing.
	// The default is Config.Owner.
	Owner string
	// TTL is how long the lock outlasts a holder that stops renewing it.
	// The default is Config.TTL.
	TTL time.Duration
	// NoRenew lets the lease run out after TTL, unless it is extended.
	NoRenew bool
	// MaxWait, if positive, bounds the wait for a lock that another holds.
	// Unlike a deadline on the context, it does not bound the work in Do.
	MaxWait time.Duration
}

var partEscaper = strings.NewReplacer("%", "%25", ":", "%3A")

// JoinKey makes one key of several parts, such that different lists of parts
// never give the same key.
func JoinKey(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = partEscaper.Replace(part)
	}
	return strings.Join(escaped, ":")
}

func (r Request) validate() error {
	if r.MaxWait < 0 {
		return invalid("MaxWait is %s, want zero or more", r.MaxWait)
	}
	if err := checkKeys(r.Namespace, r.Keys); err != nil {
		return err
	}
	if err := checkName("Owner", r.Owner, MaxNameLength); err != nil {
		return err
	}
	return checkTTL("TTL", r.TTL)
}

func checkKeys(namespace string, keys []string) error {
	if len(keys) == 0 || len(keys) > MaxKeys {
		return invalid("there are %d keys, want 1 to %d", len(keys), MaxKeys)
	}
	for i, key := range keys {
		if key == "" {
			return invalid("key %d of %d is empty", i+1, len(keys))
		}
		if err := checkName("a key", key, MaxKeyLength); err != nil {
			return err
		}
	}
	return checkName("Namespace", namespace, MaxNameLength)
}

func checkName(field, name string, limit int) error {
	switch {
	case len(name) > limit:
		return invalid("%s is %d bytes long, want at most %d: %.20q...", field, len(name), limit, name)
	case !utf8.ValidString(name) || strings.IndexByte(name, 0) >= 0:
		return invalid("%s is not UTF-8 text without NUL: %.40q", field, name)
	}
	return nil
}

func checkTTL(field string, ttl time.Duration) error {
	if ttl < MinTTL || ttl > MaxTTL {
		return invalid("%s is %s, want %s to %s", field, ttl, MinTTL, MaxTTL)
	}
	return nil
}

// distinct returns a copy of keys without repeats, in the caller's order.
func distinct(keys []string) []string {
	unique := make([]string, 0, len(keys))
	for _, key := range keys {
		if !slices.Contains(unique, key) {
			unique = append(unique, key)
		}
	}
	return unique
}

// newToken returns prefix, filled up with random characters to a token's length.
func newToken(prefix string) string {
	var random [TokenLength * 3 / 4]byte
	var token [TokenLength]byte
	_, _ = rand.Read(random[len(prefix)*3/4:]) // never fails
	base64.RawURLEncoding.Encode(token[:], random[:])
	copy(token[:], prefix)
	return string(token[:])
}

func isToken(text string) bool {
	_, err := base64.RawURLEncoding.DecodeString(text)
	return len(text) == TokenLength && err == nil
}
