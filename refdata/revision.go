package refdata

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// revision pins an answer. Written "12.3" it is version 12 of the set with
// revision 3 of the tenant. An answer also changes when a date that was set in
// advance arrives; a third part then names the last such date.
type revision struct {
	version, tenant int64
	arrived         instant // earliest if none has
}

func (r revision) String() string {
	text := strconv.FormatInt(r.version, 10) + "." + strconv.FormatInt(r.tenant, 10)
	if r.arrived != earliest {
		text += "." + strconv.FormatInt(int64(r.arrived), 36)
	}
	return text
}

// parseRevision also accepts a bare version.
func parseRevision(field, text string) (revision, error) {
	version, rest, hasTenant := strings.Cut(text, ".")
	tenant, arrived, hasArrived := strings.Cut(rest, ".")
	valid := true
	number := func(digits string, base int) int64 {
		n, err := strconv.ParseUint(digits, base, 63)
		valid = valid && err == nil
		return int64(n)
	}
	r := revision{version: number(version, 10), arrived: earliest}
	if hasTenant {
		r.tenant = number(tenant, 10)
	}
	if hasArrived {
		r.arrived = instant(number(arrived, 36))
	}
	if !valid || r.version == 0 || r.arrived > latest {
		return r, invalid(field, "%.40q is not a revision such as 12.3", text)
	}
	return r, nil
}

// stamp keeps a revision's text, so that reading a code allocates nothing.
type stamp struct {
	revision
	text string
}

// schedule is when a layer was written, and the later instants at which one of
// its windows opens or closes. Between two of them its answers stand still.
type schedule struct {
	written instant
	due     []instant
}

func newSchedule(written time.Time, bounds map[instant]int) schedule {
	s := schedule{written: instantOf(written)}
	for at, count := range bounds {
		if count > 0 && at > s.written {
			s.due = append(s.due, at)
		}
	}
	slices.Sort(s.due)
	return s
}

// lastChange is the last instant up to now at which the layer's answers changed.
func (s *schedule) lastChange(now instant) instant {
	if passed, _ := slices.BinarySearch(s.due, now+1); passed > 0 {
		return s.due[passed-1]
	}
	return s.written
}
