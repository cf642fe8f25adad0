package fhir

import (
	"maps"
	"strings"
	"time"
)

// meaning is what FHIR says that a property stands for.
type meaning int

const (
	plainProperty meaning = iota
	namesParent
	namesChild
	notSelectable
	status
	inactive
	retirementDate
)

// standardMeanings are those of http://hl7.org/fhir/concept-properties, and HL7's own name for a parent.
var standardMeanings = map[string]meaning{
	"parent": namesParent, "subsumedBy": namesParent, "child": namesChild,
	"notSelectable": notSelectable, "status": status, "inactive": inactive,
	"retirementDate": retirementDate,
}

// meaningsOf goes by the URI that a property is declared with, and else by its code.
func meaningsOf(declared []propertyDefinition) map[string]meaning {
	meanings := maps.Clone(standardMeanings)
	for _, p := range declared {
		if name, ok := strings.CutPrefix(p.URI, "http://hl7.org/fhir/concept-properties#"); ok {
			meanings[p.Code] = standardMeanings[name]
		}
	}
	return meanings
}

// state is what a concept's properties say of its use.
type state struct {
	heading     bool
	inactive    bool
	lastInForce string // the end of its window, if it has a date of retirement
}

// stateOf follows FHIR, in which a concept that is deprecated but not inactive
// can still be used. Its deprecation is kept, like any property, as metadata.
func (s *system) stateOf(c *concept) (found state) {
	for _, p := range c.Properties {
		switch value := p.text(); s.meanings[p.code] {
		case notSelectable:
			found.heading = value == "true"
		case status:
			found.inactive = found.inactive || value == "retired" || value == "inactive"
		case inactive:
			found.inactive = found.inactive || value == "true"
		case retirementDate:
			found.lastInForce = dayBefore(value)
		}
	}
	return found
}

// dayBefore turns the first day, month or year out of force into the last day
// in force. An instant is both, and stays as it is.
func dayBefore(date string) string {
	for _, layout := range []string{time.DateOnly, "2006-01", "2006"} {
		if start, err := time.Parse(layout, date); err == nil {
			return start.AddDate(0, 0, -1).Format(time.DateOnly)
		}
	}
	return date
}
