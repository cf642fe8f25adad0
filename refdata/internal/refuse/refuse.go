package refuse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/acuan/acuan/refdata/reftype"
)

// With is a refusal of the given kind.
func With(code reftype.ErrorCode, format string, args ...any) error {
	return &reftype.Error{Code: code, Message: fmt.Sprintf(format, args...), Phrase: phraseOf(format, args)}
}

// UnknownSet says that there is no such value set.
func UnknownSet(key string) error {
	return With(reftype.ErrNotFound, "there is no value set %.100q", key)
}

// UnknownCode says that a value set has no such code.
func UnknownCode(set, code string) error {
	return With(reftype.ErrNotFound, "value set %q has no code %.255q", set, code)
}

// maxNamed bounds how many items one message spells out.
const maxNamed = 100

// Enumerate joins the first items of total, and counts the rest.
func Enumerate(items []string, total int, separator string) string {
	items = items[:min(len(items), maxNamed)]
	text := strings.Join(items, separator)
	if rest := total - len(items); rest > 0 {
		text += fmt.Sprintf("%sand %d more", separator, rest)
	}
	return text
}

// NameCodes lists codes for a message.
func NameCodes(codes []string) string { return Enumerate(codes, len(codes), ", ") }

// Unavailable asks the caller to try again. The cause is for operators.
func Unavailable(cause error) error {
	return &reftype.Error{Code: reftype.ErrUnavailable, Message: "the database is unavailable or busy; try again", Cause: cause}
}

// Interrupted is the error of a wait that ctx has ended. A deadline is worth trying again.
func Interrupted(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return Unavailable(ctx.Err())
	}
	return ctx.Err()
}
