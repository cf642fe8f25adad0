package refuse

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/reftype"
)

// phraseOf keeps a message's parts if an interface may word one of them its own way.
func phraseOf(format string, args []any) *reftype.Phrase {
	if !slices.ContainsFunc(args, isTerm) {
		return nil
	}
	return &reftype.Phrase{Format: format, Args: slices.Clone(args)}
}

func isTerm(arg any) bool {
	switch arg.(type) {
	case reftype.FieldName, reftype.Window, reftype.Policy, reftype.Mismatches, *reftype.Error, uuid.UUID, interface{ Time() time.Time }:
		return true
	}
	return false
}
