package layer

import (
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/acuan/acuan/refdata/internal/refuse"
)

// Revision pins an answer. Its text has up to four parts, as in "12.3.m5d4ruo0_1k9x2ab":
// the set's version, the tenant's revision, the instant and the check.
type Revision struct {
	Version, Tenant int64
	// At is the instant that was asked about, or the earliest with the same answers.
	// It is Never where the answers are those at the layers' writing.
	At Instant
	// Check tells these layers from others with their numbers. It is 0 if the text has none.
	Check uint32
}

func (r Revision) String() string {
	text := strconv.AppendInt(make([]byte, 0, 64), r.Version, 10)
	text = strconv.AppendInt(append(text, '.'), r.Tenant, 10)
	if r.At != Never {
		text = strconv.AppendInt(append(text, '.'), int64(r.At), 36)
	}
	if r.Check != 0 {
		text = strconv.AppendUint(append(text, '_'), uint64(r.Check), 36)
	}
	return string(text)
}

// ParseRevision also accepts a bare version. field is where the caller gave the text.
func ParseRevision(field, text string) (Revision, error) {
	r, ok := parseRevision(text)
	if !ok {
		return r, refuse.Invalid(field, "%.60q is not a revision such as 12.3", text)
	}
	return r, nil
}

func parseRevision(text string) (r Revision, ok bool) {
	numbers, check, hasCheck := strings.Cut(text, "_")
	version, rest, hasTenant := strings.Cut(numbers, ".")
	tenant, at, hasInstant := strings.Cut(rest, ".")

	r.At = Never
	number, err := strconv.ParseUint(version, 10, 63)
	r.Version = int64(number)
	if err == nil && hasTenant {
		number, err = strconv.ParseUint(tenant, 10, 63)
		r.Tenant = int64(number)
	}
	if err == nil && hasCheck {
		number, err = strconv.ParseUint(check, 36, 32)
		r.Check = uint32(number)
	}
	if err != nil || r.Version == 0 || hasCheck && r.Check == 0 {
		return r, false
	}
	if !hasInstant {
		return r, true
	}
	millis, err := strconv.ParseInt(at, 36, 64)
	r.At = Instant(millis)
	return r, err == nil && Earliest <= r.At && r.At <= Latest
}

// checkOf sums up when two layers were written. It is never 0. Users store it, so it must not change.
func checkOf(baseline, overlay Stamp) uint32 {
	const oddMultiplier = 0x9e3779b97f4a7c15
	mixed := (uint64(baseline.Written)*oddMultiplier + uint64(overlay.Written)) * oddMultiplier
	return max(uint32(mixed>>32), 1)
}

// revisionText keeps a revision's text, so that reading a code allocates nothing.
type revisionText struct {
	Revision
	text string
}

// textIn returns the revision's text from a place that keeps one.
func (r Revision) textIn(place *atomic.Pointer[revisionText]) string {
	known := place.Load()
	if known == nil || known.Revision != r {
		known = &revisionText{Revision: r, text: r.String()}
		place.Store(known)
	}
	return known.text
}

// pastTexts are the places for revisions other than the present, which each layer has its own for.
var pastTexts [1 << 14]atomic.Pointer[revisionText]

func (r Revision) pastText() string {
	hash := checkOf(Stamp{Written: r.Version<<24 ^ r.Tenant ^ int64(r.Check)<<32}, Stamp{Written: int64(r.At)})
	return r.textIn(&pastTexts[hash%uint32(len(pastTexts))])
}
