package refuse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/acuan/acuan/refdata/reftype"
)

// Faults collects all that is wrong with one input, so that its sender can
// mend it in one go.
type Faults struct {
	List  []reftype.Fault
	Count int
	Row   int // the row that Add blames
}

// Add notes a fault in a field of the current Row.
func (f *Faults) Add(field, format string, args ...any) {
	f.Count++
	if len(f.List) < reftype.MaxFaults {
		f.List = append(f.List, reftype.Fault{Row: f.Row, Field: field, Problem: fmt.Sprintf(format, args...), Phrase: phraseOf(format, args)})
	}
}

// Text checks optional free text.
func (f *Faults) Text(field, value string, limit int) {
	if problem := TextProblem(value, limit); problem != "" {
		f.Add(field, "%s", problem)
	}
}

// Required checks free text that must say something.
func (f *Faults) Required(field, value string, limit int) {
	if Blank(value) {
		f.Add(field, "must not be blank")
		return
	}
	f.Text(field, value, limit)
}

// Err returns all the faults as one refusal, or nil if there are none.
func (f *Faults) Err() error {
	if f.Count == 0 {
		return nil
	}
	slices.SortStableFunc(f.List, func(a, b reftype.Fault) int { return cmp.Compare(a.Row, b.Row) })
	var lines []string
	for _, fault := range f.List[:min(len(f.List), maxNamed)] {
		lines = append(lines, fault.String())
	}
	return &reftype.Error{Code: reftype.ErrInvalid, Message: Enumerate(lines, f.Count, "; "), Faults: f.List, FaultCount: f.Count}
}

// Invalid is the refusal of one field.
func Invalid(field, format string, args ...any) error {
	var f Faults
	f.Add(field, format, args...)
	return f.Err()
}

// TextProblem says what is wrong with text of at most limit characters, if anything is.
func TextProblem(value string, limit int) string {
	switch {
	case !Storable(value):
		return "must be valid UTF-8 without NUL characters"
	case len(value) > limit && utf8.RuneCountInString(value) > limit:
		return fmt.Sprintf("must be at most %d characters", limit)
	}
	return ""
}

// Storable reports whether PostgreSQL accepts s as text.
func Storable(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

// Blank reports whether s has only white space.
func Blank(s string) bool { return strings.TrimSpace(s) == "" }
