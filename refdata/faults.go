package refdata

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// faults collects all that is wrong with one input, so that its sender can
// mend it in one go.
type faults struct {
	list  []Fault
	count int
	row   int // the row that add blames
}

func (f *faults) add(field, format string, args ...any) {
	f.count++
	if len(f.list) < MaxFaults {
		f.list = append(f.list, Fault{Row: f.row, Field: field, Problem: fmt.Sprintf(format, args...)})
	}
}

// text checks optional free text.
func (f *faults) text(field, value string, limit int) {
	if problem := textProblem(value, limit); problem != "" {
		f.add(field, "%s", problem)
	}
}

// required checks free text that must say something.
func (f *faults) required(field, value string, limit int) {
	if blank(value) {
		f.add(field, "must not be blank")
		return
	}
	f.text(field, value, limit)
}

func (f *faults) err() error {
	if f.count == 0 {
		return nil
	}
	slices.SortStableFunc(f.list, func(a, b Fault) int { return cmp.Compare(a.Row, b.Row) })
	var lines []string
	for _, fault := range f.list[:min(len(f.list), maxNamed)] {
		lines = append(lines, fault.String())
	}
	return &Error{Code: ErrInvalid, Message: enumerate(lines, f.count, "; "), Faults: f.list, FaultCount: f.count}
}

func invalid(field, format string, args ...any) error {
	var f faults
	f.add(field, format, args...)
	return f.err()
}

func textProblem(value string, limit int) string {
	switch {
	case !storable(value):
		return "must be valid UTF-8 without NUL characters"
	case len(value) > limit && utf8.RuneCountInString(value) > limit:
		return fmt.Sprintf("must be at most %d characters", limit)
	}
	return ""
}

// storable reports whether PostgreSQL accepts s as text.
func storable(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

func blank(s string) bool { return strings.TrimSpace(s) == "" }
