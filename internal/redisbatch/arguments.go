package redisbatch

import (
	"strings"
	"time"
)

// Text makes the keys and arguments of one script in one allocation, if it has
// been grown to their size.
type Text struct{ strings.Builder }

// Join returns the parts as one string.
func (t *Text) Join(parts ...string) string {
	start := t.Len()
	for _, part := range parts {
		t.WriteString(part)
	}
	return t.String()[start:]
}

// Millis rounds up, so that a key never expires sooner than its holder reckons.
func Millis(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }
