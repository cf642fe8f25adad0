package limit

import "time"

// MinRate is the slowest transfer, in bytes a second, that can go on for ever.
const MinRate = 16 << 10

// Patience is how long a client may yet keep a transfer waiting. Waiting uses it
// up and bytes earn it back, so a large file on a slow line gets through, and a
// client that stalls or trickles does not.
type Patience struct {
	// Max is the patience to begin with, and the most that can be saved up.
	Max  time.Duration
	used time.Duration
}

// Deadline is when a step that begins now and moves size bytes must be over.
func (p *Patience) Deadline(now time.Time, size int) time.Time {
	return now.Add(p.Max - p.used + earned(size))
}

// Spend accounts for a step.
func (p *Patience) Spend(waited time.Duration, moved int) {
	p.used = max(0, p.used+waited-earned(moved))
}

func earned(bytes int) time.Duration { return time.Duration(bytes) * (time.Second / MinRate) }
