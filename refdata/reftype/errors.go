package reftype

import (
	"fmt"
	"log/slog"
)

// ErrorCode is the kind of a refusal. Test for one with [errors.Is]; its text
// is the code that the HTTP API sends.
type ErrorCode string

// The kinds of refusal.
const (
	ErrInvalid            ErrorCode = "VALIDATION_ERROR"
	ErrNotFound           ErrorCode = "NOT_FOUND"
	ErrAmbiguous          ErrorCode = "AMBIGUOUS"     // several codes have the value that was looked up
	ErrUnavailable        ErrorCode = "DATABASE_BUSY" // PostgreSQL is unreachable or overloaded; try again
	ErrDuplicateKey       ErrorCode = "DUPLICATE_KEY"
	ErrDuplicateCode      ErrorCode = "DUPLICATE_CODE"
	ErrAlreadyDeprecated  ErrorCode = "ALREADY_DEPRECATED"
	ErrNotDeprecated      ErrorCode = "NOT_DEPRECATED"
	ErrValueSetDeprecated ErrorCode = "VALUE_SET_DEPRECATED"
	ErrDescriptorManaged  ErrorCode = "DESCRIPTOR_MANAGED" // a module declares it, so only the module changes it
	ErrStaleEdit          ErrorCode = "STALE_EDIT"         // it has changed since the caller read it
	ErrPolicyForbids      ErrorCode = "POLICY_FORBIDS_KIND"
	ErrCodeMismatch       ErrorCode = "CODE_MISMATCH_WITH_BASE_CODE"
	ErrCodeCollides       ErrorCode = "CODE_COLLIDES_WITH_BASELINE"
	ErrTenantCodeLimit    ErrorCode = "TENANT_CODE_LIMIT"
	ErrInvalidStatus      ErrorCode = "INVALID_STATUS"
	ErrChecksumMismatch   ErrorCode = "CHECKSUM_MISMATCH"
	ErrImportStale        ErrorCode = "IMPORT_STALE"
	ErrMassDeprecation    ErrorCode = "MASS_DEPRECATION"
	ErrReplaceBlocked     ErrorCode = "DESTRUCTIVE_REPLACE_BLOCKED"
	ErrReferenced         ErrorCode = "REFERENCED_SINCE_IMPORT"
	ErrChangedSinceImport ErrorCode = "CHANGED_SINCE_IMPORT"
)

func (c ErrorCode) Error() string { return string(c) }

// Error is a refusal. Nothing was changed.
type Error struct {
	Code    ErrorCode
	Message string // for people
	// Phrase is Message in parts, where an interface may have its own words for one of them.
	Phrase *Phrase `json:"-"`

	// Faults lists what is wrong with the input when Code is [ErrInvalid].
	// FaultCount is their number, which can exceed the [MaxFaults] listed.
	Faults     []Fault
	FaultCount int

	// Cause is the driver's error behind [ErrUnavailable]. It is for operators, not for callers.
	Cause error `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// LogValue adds the cause, which is for operators and not for callers.
func (e *Error) LogValue() slog.Value {
	if e.Cause == nil {
		return slog.StringValue(e.Message)
	}
	return slog.StringValue(e.Message + ": " + e.Cause.Error())
}

// Unwrap returns the code and, for [ErrUnavailable], the driver's error.
func (e *Error) Unwrap() []error {
	if e.Cause == nil {
		return []error{e.Code}
	}
	return []error{e.Code, e.Cause}
}

// Fault is one thing wrong with an input.
type Fault struct {
	Row     int    `json:"row,omitzero"` // counted from 1; 0 outside an import or a declaration
	Field   string `json:"field"`        // the column, where the input was a file
	Problem string `json:"problem"`
	// Phrase is Problem in parts, where an interface may have its own words for one of them.
	Phrase *Phrase `json:"-"`
	// Fix has the keys of a file's mapping that would get past the fault, such as
	// {"headerRow":0}. Each interface words it in its own terms.
	Fix JSON `json:"fix,omitzero"`
}

func (f Fault) String() string {
	text := f.Field + ": " + f.Problem
	if f.Row > 0 {
		text = fmt.Sprintf("row %d: %s", f.Row, text)
	}
	if f.Fix != "" {
		text += "; try the mapping " + string(f.Fix)
	}
	return text
}
