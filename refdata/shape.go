package refdata

import "github.com/google/uuid"

// shape checks what rows must keep true between them once some changes are
// made: periods do not overlap, parents and successors exist, and neither goes
// round in a cycle. stored need only know the codes that the changes lead to.
type shape struct {
	stored  func(code string) periods
	changes []change
	climbed map[string]bool // true while a code is on the path being climbed
}

// periods returns a code's rows as the changes leave them.
func (s *shape) periods(code string) periods {
	stored, changes := s.stored(code), changesOf(s.changes, code)
	if len(changes) == 0 {
		return stored
	}
	result := append(make(periods, 0, len(stored)+len(changes)), stored...)
	for _, c := range changes {
		switch {
		case c.before == nil:
			result = append(result, *c.after)
		case c.after != nil:
			*result.find(c.before.id) = *c.after
		default:
			i := result.index(c.before.id)
			result = append(result[:i], result[i+1:]...)
		}
	}
	result.sort()
	return result
}

func (s *shape) check(f *faults) {
	s.climbed = map[string]bool{}
	for i, c := range s.changes {
		if c.after == nil {
			continue
		}
		f.row = c.line
		firstOfCode := i == 0 || s.changes[i-1].code() != c.code() || s.changes[i-1].after == nil
		if firstOfCode && len(s.stored(c.after.code)) > 0 {
			s.checkOverlap(c.after.code, f)
		}
		if parent := c.after.parent; parent != "" && (c.before == nil || c.before.parent != parent) {
			if len(s.periods(parent)) == 0 {
				f.add("parent", "%q, the parent of %q, is not a code of this set", parent, c.after.code)
			} else if s.climbsInCircle(c.after.code) {
				f.add("parent", "%q, the parent of %q, leads into a cycle", parent, c.after.code)
			}
		}
		if c.after.successor != uuid.Nil && (c.before == nil || c.before.successor != c.after.successor) {
			s.checkSuccessors(c.after, f)
		}
	}
	f.row = 0
}

func (s *shape) checkOverlap(code string, f *faults) {
	p := s.periods(code)
	for i := 1; i < len(p); i++ {
		if p[i].from < p[i-1].to {
			f.add("validFrom", "code %q would have overlapping periods, %s and %s; shorten the stored one first",
				code, p[i-1].window(), p[i].window())
		}
	}
}

// climbsInCircle visits each code once for all changes. Codes that lead into a
// cycle stay marked as on the path.
func (s *shape) climbsInCircle(code string) bool {
	if onPath, seen := s.climbed[code]; seen {
		return onPath
	}
	s.climbed[code] = true
	p := s.periods(code)
	for i := range p {
		if p[i].parent != "" && s.climbsInCircle(p[i].parent) {
			return true
		}
	}
	s.climbed[code] = false
	return false
}

func (s *shape) checkSuccessors(start *row, f *faults) {
	seen := map[uuid.UUID]bool{}
	for r := start; r.successor != uuid.Nil; {
		seen[r.id] = true
		if r = s.periods(r.successorCode).find(r.successor); r == nil {
			f.add("supersededByCodeId", "the successor of %q is not a code of this set", start.code)
			return
		}
		if seen[r.id] {
			f.add("supersededByCodeId", "the successors of %q lead back to %q", start.code, r.code)
			return
		}
	}
}

// checkShape checks one change, given the rows that it leads to.
func checkShape(c change, related []row) error {
	var f faults
	groups := groupByCode(related)
	(&shape{stored: func(code string) periods { return groups[code] }, changes: []change{c}}).check(&f)
	return f.err()
}
