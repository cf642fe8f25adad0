package admin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/reftype"
)

// ownWords has the refusals whose message is written for a program's author.
var ownWords = map[refdata.ErrorCode]string{
	refdata.ErrUnavailable:      "The database is not answering just now. Try again in a moment.",
	refdata.ErrStaleEdit:        "Someone else has changed this since you opened the page. Look at it again.",
	refdata.ErrMassDeprecation:  "This import deprecates a large part of the set. Tick the box to confirm that this is meant.",
	refdata.ErrImportStale:      "The set has changed since this file was checked. Check the file again.",
	refdata.ErrInvalidStatus:    "Someone has committed, rolled back or discarded this import meanwhile.",
	refdata.ErrChecksumMismatch: "This form belongs to another check. Open the import again.",
	web.CodeInternal:            "Something went wrong on the server. Its log has the cause.",
	web.CodeKeyConflict:         "This form has been saved once already, with other values. Send it again if you want these too.",
	web.CodeKeyInProgress:       "An earlier click is still at work. Wait a little, and look at the result before you send it again.",
}

// wordRefusal says what went wrong in the pages' words. faults are worded already.
func (v *visit) wordRefusal(err error, e *web.Refusal, faults []refdata.Fault) string {
	_, aboutKey := errors.AsType[*idempotency.Error](err)
	switch {
	case e.ByHost:
		return sentence(e.Message)
	case e.Lacks != "":
		return "Your role does not allow this. Only " + whoMay(e.Lacks) + " can do it."
	case ownWords[e.Code] != "":
		return ownWords[e.Code]
	case aboutKey:
		return "This form is out of date. Check it and send it again."
	case len(faults) > 0:
		return titleOf(faults[0].Field) + ": " + sentence(faults[0].Problem)
	case e.Phrase != nil && e.Code == refdata.ErrNotFound && slices.ContainsFunc(e.Phrase.Args, isID):
		return "There is nothing at this address. It may have been removed, or belong to another set or tenant."
	}
	return sentence(v.wordPhrase(e.Phrase, e.Message))
}

func isID(arg any) bool {
	_, ok := arg.(uuid.UUID)
	return ok
}

// wordFaults rewords each fault. One about the schema becomes a fault for each key that it names.
func (v *visit) wordFaults(faults []refdata.Fault) []refdata.Fault {
	var worded []refdata.Fault
	for _, fault := range faults {
		if fault.Field == "supersededByCodeId" {
			fault.Field = "successor"
		}
		if byKey := faultsByKey(fault); len(byKey) > 0 {
			worded = append(worded, byKey...)
			continue
		}
		fault.Problem = v.wordPhrase(fault.Phrase, fault.Problem)
		worded = append(worded, fault)
	}
	return worded
}

func faultsByKey(fault refdata.Fault) (faults []refdata.Fault) {
	if fault.Phrase == nil || fault.Field != "metadata" || fault.Row > 0 {
		return nil
	}
	for _, arg := range fault.Phrase.Args {
		mismatches, _ := arg.(reftype.Mismatches)
		for _, m := range mismatches {
			name := strings.TrimSuffix(attributeField+strings.Join(m.Path, "."), ".")
			faults = append(faults, refdata.Fault{Field: name, Problem: m.Problem})
		}
	}
	return faults
}

// wordCause words a refusal that another one names as its cause.
func (v *visit) wordCause(cause *refdata.Error) string {
	if len(cause.Faults) == 0 {
		return v.wordPhrase(cause.Phrase, cause.Message)
	}
	const most = 10
	first := cause.Faults[:min(len(cause.Faults), most)]
	var items []string
	for _, fault := range v.wordFaults(first) {
		items = append(items, titleOf(fault.Field)+": "+fault.Problem)
	}
	if rest := cause.FaultCount - len(first); rest > 0 {
		items = append(items, "and "+number(rest)+" more")
	}
	return strings.Join(items, "; ")
}

// wordPhrase gives fields their titles, and times the set's zone. Without a phrase, message needs neither.
func (v *visit) wordPhrase(phrase *reftype.Phrase, message string) string {
	if phrase == nil {
		return message
	}
	args := slices.Clone(phrase.Args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case reftype.FieldName:
			args[i] = "“" + titleOf(string(arg)) + "”"
		case reftype.Policy:
			args[i] = "“" + policyNames[arg] + "”"
		case reftype.Window:
			args[i] = v.calendar.span(arg)
		case *refdata.Error:
			args[i] = v.wordCause(arg)
		case interface{ Time() time.Time }:
			args[i] = v.calendar.start(arg.Time())
		}
	}
	return fmt.Sprintf(phrase.Format, args...)
}
