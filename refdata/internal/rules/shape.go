package rules

import (
	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
)

// shape checks what rows must keep true between them once some changes are
// made: periods do not overlap, parents and successors exist, and neither goes
// round in a cycle. stored need only know the codes that the changes lead to.
type shape struct {
	stored  func(code string) layer.Periods
	changes []layer.Change
	climbed map[string]bool // true while a code is on the path being climbed
}

// periods returns a code's rows as the changes leave them.
func (s *shape) periods(code string) layer.Periods {
	return applyChanges(s.stored(code), layer.ChangesOf(s.changes, code))
}

func (s *shape) check(f *refuse.Faults) {
	s.climbed = map[string]bool{}
	for i, c := range s.changes {
		if c.After == nil {
			continue
		}
		f.Row = c.Line
		firstOfCode := i == 0 || s.changes[i-1].Code() != c.Code() || s.changes[i-1].After == nil
		if firstOfCode && len(s.stored(c.After.Code)) > 0 {
			s.checkOverlap(c.After.Code, f)
		}
		if parent := c.After.Parent; parent != "" && c.Moves() {
			if len(s.periods(parent)) == 0 {
				f.Add("parent", "%q, the parent of %q, is not a code of this set", parent, c.After.Code)
			} else if s.climbsInCircle(c.After.Code) {
				f.Add("parent", "%q, the parent of %q, leads into a cycle", parent, c.After.Code)
			}
		}
		if c.After.Successor != uuid.Nil && (c.Before == nil || c.Before.Successor != c.After.Successor) {
			s.checkSuccessors(c.After, f)
		}
	}
	f.Row = 0
}

func (s *shape) checkOverlap(code string, f *refuse.Faults) {
	p := s.periods(code)
	if len(p) > limits.Periods {
		f.Add("code", "%q would have more than %d periods", code, limits.Periods)
	}
	for i := 1; i < len(p); i++ {
		if p[i].From < p[i-1].To {
			f.Add("validFrom", "code %q would have overlapping periods, %s and %s; shorten the stored one first",
				code, p[i-1].Window(), p[i].Window())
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
		if p[i].Parent != "" && s.climbsInCircle(p[i].Parent) {
			return true
		}
	}
	s.climbed[code] = false
	return false
}

func (s *shape) checkSuccessors(start *layer.Row, f *refuse.Faults) {
	seen := map[uuid.UUID]bool{}
	for r := start; r.Successor != uuid.Nil; {
		seen[r.ID] = true
		r = s.periods(r.SuccessorCode).Find(r.Successor)
		if r == nil {
			f.Add("supersededByCodeId", "the successor of %q is not a code of this set", start.Code)
			return
		}
		if seen[r.ID] {
			f.Add("supersededByCodeId", "the successors of %q lead back to %q", start.Code, r.Code)
			return
		}
	}
}

// CheckShape checks one change, given the rows that it leads to.
func CheckShape(c layer.Change, related []layer.Row) error {
	return CheckShapeOfCode([]layer.Change{c}, related)
}

// CheckShapeOfCode checks changes to the periods of one code, given the rows that they lead to.
func CheckShapeOfCode(changes []layer.Change, related []layer.Row) error {
	groups := layer.GroupByCode(related)
	after := shape{stored: func(code string) layer.Periods { return groups[code] }, changes: changes}
	var f refuse.Faults
	after.check(&f)
	return f.Err()
}
