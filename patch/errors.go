package patch

import "strings"

// Fault is one thing wrong with a body.
type Fault struct {
	// Field is the path to the fault, such as "labels[2].locale", or "body"
	// when the body as a whole is at fault.
	Field string `json:"field"`
	// Problem says what is wrong, in words fit to show to the sender.
	Problem string `json:"problem"`
}

// Error lists what is wrong with a body, in the order of the body.
type Error struct {
	Faults []Fault
}

// Error returns "field: problem; field: problem".
func (e *Error) Error() string {
	parts := make([]string, len(e.Faults))
	for i, f := range e.Faults {
		parts[i] = f.Field + ": " + f.Problem
	}
	return strings.Join(parts, "; ")
}

const (
	wholeBody   = "body"
	problemNull = "must not be null"
)

func bodyError(problem string) *Error {
	return &Error{Faults: []Fault{{Field: wholeBody, Problem: problem}}}
}
