package refdata

import (
	"slices"
	"strconv"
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

// parseRevision also accepts a bare version. Every read of an old revision pays
// for it, so it passes over the text once.
func parseRevision(field, text string) (revision, error) {
	r := revision{arrived: earliest}
	var rest string
	if r.version, rest = cutNumber(text); rest != "" && rest[0] == '.' {
		r.tenant, rest = cutNumber(rest[1:])
	}
	if rest != "" && rest[0] == '.' {
		if arrived, err := strconv.ParseUint(rest[1:], 36, 63); err == nil {
			r.arrived, rest = instant(arrived), ""
		}
	}
	if rest != "" || r.version <= 0 || r.tenant < 0 || r.arrived > latest {
		return r, invalid(field, "%.40q is not a revision such as 12.3", text)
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
