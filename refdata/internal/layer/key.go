package layer

import (
	"time"

	"github.com/acuan/acuan/refdata/reftype"
)

// Key names a tenant's overlay or, without a tenant, a baseline.
type Key struct{ Set, Tenant string }

// Stamp names one version of a layer. The number alone would not: after a database
// has lost writes, it gives their numbers out again. The zero Stamp is "none yet".
type Stamp struct {
	Version int64
	Written int64 // microseconds since 1970
}

// StampOf returns the stamp of a version, which may be 0.
func StampOf(version int64, written time.Time) Stamp {
	if version == 0 {
		return Stamp{}
	}
	return Stamp{Version: version, Written: written.UnixMicro()}
}

// SetStamp is the stamp of a set's baseline.
func SetStamp(set reftype.ValueSet) Stamp { return StampOf(set.Version, set.UpdatedAt) }

// Time is when the version was written.
func (s Stamp) Time() time.Time { return time.UnixMicro(s.Written).UTC() }

// Lacks reports whether other has a write that s does not.
func (s Stamp) Lacks(other Stamp) bool {
	return other.Version > s.Version || other.Version > 0 && other.Written > s.Written
}

// Continuity says how far a database's version numbers can be trusted. Its times
// are microseconds since 1970.
type Continuity struct {
	// CheckedSince is when revisions gained their check. An earlier version keeps the revision that it had.
	CheckedSince int64
	// LostSince is the time of the first write that is known to be lost, or 0.
	LostSince int64
	// Generation rises when a tenant is erased.
	Generation int64
	// Origin changes with each start of the database's server, and when the tables are
	// made or emptied anew. Writes are only ever lost in one of those ways.
	Origin string
}

// MayReuse reports whether something written then may have the number of a lost write.
func (c Continuity) MayReuse(written int64) bool { return c.LostSince != 0 && written >= c.LostSince }
