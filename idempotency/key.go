package idempotency

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

const (
	// KeyHeader is the request header that carries the key.
	KeyHeader = "Idempotency-Key"
	// ReplayedHeader is "true" in a response that is a replay.
	ReplayedHeader = "Idempotent-Replayed"
	// MaxKeyLength is the most characters that a key can have.
	MaxKeyLength = 255
)

// GenerateKey returns a new random key, "<prefix>_<uuid>", or the UUID alone for an empty
// prefix. The prefix is escaped and cut as far as it takes to give a valid key.
func GenerateKey(prefix string) string {
	id := uuid.NewString()
	if prefix == "" {
		return id
	}
	escaped := appendEscaped(nil, prefix)
	return string(escaped[:min(len(escaped), MaxKeyLength-len(id)-1)]) + "_" + id
}

// BuildDeterministicKey joins parts with colons. The same parts always give the same key,
// different parts never do, and the key is always valid: colons, percent signs, quotes and
// all but visible ASCII are percent-encoded, and a key that would be too long ends in a hash.
func BuildDeterministicKey(parts ...string) string {
	key := make([]byte, 0, MaxKeyLength)
	for i, part := range parts {
		if i > 0 {
			key = append(key, ':')
		}
		key = appendEscaped(key, part)
	}
	if len(key) > 0 && len(key) <= MaxKeyLength {
		return string(key)
	}
	const hashMark = "%%" // escaping never produces it
	sum := sha256.Sum256(appendFields(nil, parts...))
	key = key[:min(len(key), MaxKeyLength-len(hashMark)-2*len(sum))]
	return string(key) + hashMark + hex.EncodeToString(sum[:])
}

// GenerateKey is the package's [GenerateKey], for code that holds an Engine.
func (*Engine) GenerateKey(prefix string) string { return GenerateKey(prefix) }

// BuildDeterministicKey is the package's [BuildDeterministicKey], for code that holds an Engine.
func (*Engine) BuildDeterministicKey(parts ...string) string { return BuildDeterministicKey(parts...) }

func appendEscaped(dst []byte, s string) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range []byte(s) {
		if c <= ' ' || c > '~' || c == ':' || c == '%' || c == '"' {
			dst = append(dst, '%', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// headerKey reads the key from a request's headers.
func headerKey(h http.Header) (string, *Error) {
	lines := h[KeyHeader]
	if len(lines) == 0 {
		return "", newError(MissingKey, nil)
	}
	key := strings.Trim(lines[0], " \t")
	ok := len(lines) == 1
	if ok && strings.HasPrefix(key, `"`) {
		key, ok = unquote(key)
	}
	if !ok {
		return "", newError(InvalidKey, nil)
	}
	return key, checkKey(key)
}

// unquote reads a structured-field string, in which only \" and \\ are escapes.
func unquote(quoted string) (string, bool) {
	var key strings.Builder
	for i := 1; i < len(quoted); i++ {
		switch quoted[i] {
		case '"':
			return key.String(), i == len(quoted)-1
		case '\\':
			i++
			if i == len(quoted) || (quoted[i] != '"' && quoted[i] != '\\') {
				return "", false
			}
		}
		key.WriteByte(quoted[i])
	}
	return "", false
}

func checkKey(key string) *Error {
	switch {
	case key == "":
		return newError(MissingKey, nil)
	case utf8.RuneCountInString(key) > MaxKeyLength, !utf8.ValidString(key), strings.ContainsFunc(key, unicode.IsControl):
		return newError(InvalidKey, nil)
	}
	return nil
}

// recordID names the record of a key. The realm keeps the keys of HTTP and of Do apart.
func recordID(realm, scope, key string) Digest {
	var buf [256]byte
	return digestOf(appendFields(buf[:0], realm, scope, key))
}

func digestOf(b []byte) Digest {
	sum := sha256.Sum256(b)
	return Digest(sum[:len(Digest{})])
}

// appendFields writes each field after its length, so that no two lists give the same bytes.
func appendFields[T string | []byte](dst []byte, fields ...T) []byte {
	for _, field := range fields {
		dst = append(binary.AppendUvarint(dst, uint64(len(field))), field...)
	}
	return dst
}
