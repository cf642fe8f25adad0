package reftype

import (
	"time"

	"github.com/google/uuid"
)

// CodeCounts counts a set's baseline codes: each once, however many periods it has,
// and the deprecated too.
type CodeCounts struct {
	Codes    int
	Labelled map[string]int // by locale: those whose last period has a label in it
}

// CodeOverview is all that one tenant can know of a code today.
type CodeOverview struct {
	// Current is the baseline's answer for the code or, for an extension, the tenant's.
	// Of a code that is not in force it is the nearest period.
	Current ResolvedCode
	Periods []Code       // of the baseline, earliest first
	Own     []TenantCode // the withdrawn too
	// States says of each of those rows, by its ID, why it is not in force. It is empty for one that is.
	States map[uuid.UUID]Reason
}

// Effect is what a write did to a code, as the tenant who reads of it saw the code
// before and after. For an override that is the baseline of the time under the override.
type Effect struct {
	Change
	From time.Time // when it takes hold, for a dated change or a dated override
}
