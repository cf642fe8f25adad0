package layer

import (
	"slices"
	"strconv"
	"time"

	"github.com/acuan/acuan/refdata/internal/refuse"
)

// Revision pins an answer. Written "12.3" it is version 12 of the set with
// revision 3 of the tenant. An answer also changes when a date that was set in
// advance arrives; a third part then names the last such date.
type Revision struct {
	Version, Tenant int64
	Arrived         Instant // earliest if none has
}

func (r Revision) String() string {
	text := strconv.FormatInt(r.Version, 10) + "." + strconv.FormatInt(r.Tenant, 10)
	if r.Arrived != Earliest {
		text += "." + strconv.FormatInt(int64(r.Arrived), 36)
	}
	return text
}

// ParseRevision also accepts a bare version. Every read of an old revision pays
// for it, so it passes over the text once.
func ParseRevision(field, text string) (Revision, error) {
	r := Revision{Arrived: Earliest}
	var rest string
	if r.Version, rest = cutNumber(text); rest != "" && rest[0] == '.' {
		r.Tenant, rest = cutNumber(rest[1:])
	}
	if rest != "" && rest[0] == '.' {
		if arrived, err := strconv.ParseUint(rest[1:], 36, 63); err == nil {
			r.Arrived, rest = Instant(arrived), ""
		}
	}
	if rest != "" || r.Version <= 0 || r.Tenant < 0 || r.Arrived > Latest {
		return r, refuse.Invalid(field, "%.40q is not a revision such as 12.3", text)
	}
	return r, nil
}

// cutNumber reads up to 18 digits, which cannot overflow. Without any it gives -1.
func cutNumber(text string) (n int64, rest string) {
	i := 0
	for ; i < min(len(text), 18) && text[i]-'0' <= 9; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	if i == 0 {
		return -1, text
	}
	return n, text[i:]
}

// revisionText keeps a revision's text, so that reading a code allocates nothing.
type revisionText struct {
	Revision
	text string
}

// Schedule is when a layer was written, and the later instants at which one of
// its windows opens or closes. Between two of them its answers stand still.
type Schedule struct {
	Written Instant
	due     []Instant
}

func newSchedule(written time.Time, bounds map[Instant]int) Schedule {
	s := Schedule{Written: InstantOf(written)}
	for at, count := range bounds {
		if count > 0 && at > s.Written {
			s.due = append(s.due, at)
		}
	}
	slices.Sort(s.due)
	return s
}

// lastChange is the last instant up to now at which the layer's answers changed.
func (s *Schedule) lastChange(now Instant) Instant {
	if passed, _ := slices.BinarySearch(s.due, now+1); passed > 0 {
		return s.due[passed-1]
	}
	return s.Written
}
