package admin

import (
	"cmp"
	"html/template"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/acuan/acuan/refdata"
)

// doneParameter names the notice that a page shows after a redirect. An address
// can pick one of the notices, but cannot put words of its own on a page.
const doneParameter = "done"

const (
	created      = "created"
	saved        = "saved"
	unchanged    = "unchanged"
	deprecated   = "deprecated"
	withdrawn    = "withdrawn"
	restored     = "restored"
	scheduled    = "scheduled"
	cancelled    = "cancelled"
	committed    = "committed"
	committedOwn = "committed-own"
	discarded    = "discarded"
	rolledBack   = "rolled-back"
	signedOut    = "signed-out"
	sessionEnded = "session-ended"
	linkUsed     = "link-used"
)

var notices = map[string]string{
	created:      "Created.",
	saved:        "Saved.",
	unchanged:    "Nothing differed, so nothing was saved.",
	deprecated:   "Deprecated. It can be restored at any time.",
	withdrawn:    "Withdrawn. It can be restored at any time.",
	restored:     "Restored.",
	scheduled:    "Saved. Earlier dates keep their answers.",
	cancelled:    "The change is cancelled.",
	committed:    "Committed. It applies to every tenant.",
	committedOwn: "Committed. It applies to this tenant alone.",
	discarded:    "Discarded. Nothing was changed.",
	rolledBack:   "Rolled back. The codes are as they were before this import.",
	signedOut:    "You are signed out.",
	sessionEnded: "Your session had ended, so the form was not saved. Sign in to go on with what you typed.",
	linkUsed:     "That link has been used or has expired. Sign in with a token.",
}

var policyNames = map[refdata.Policy]string{
	refdata.PolicyNone:              "Use as it is",
	refdata.PolicyExtend:            "Add codes",
	refdata.PolicyOverride:          "Override codes",
	refdata.PolicyExtendAndOverride: "Add and override",
}

// wording is the functions of the templates.
var wording = template.FuncMap{
	"number":   number,
	"count":    count,
	"language": languageName,
	"sentence": sentence,
	"brief":    brief,
	"person":   personOf,
	"stepBy":   stepBy,
	"column":   faultColumn,
	"title":    titleOf,
	"kind":     tenantKind,
	"policy":   func(p refdata.Policy) string { return policyNames[p] },
	"words":    words[string],
	"iso":      func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"utc":      func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 MST") },
}

// words turns a constant such as not_yet_valid into text.
func words[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func languageName(locale string) string {
	return cmp.Or(display.English.Tags().Name(language.Make(locale)), locale)
}

// A person is a subject, and the name by which the pages call it.
type person struct{ Subject, Name string }

// personOf takes the name that a sign-in gave, if any. A token that was given no name has its id for a subject.
func personOf(subject, name string) person {
	if id, ok := strings.CutPrefix(subject, "token:"); ok && uuid.Validate(id) == nil {
		name = cmp.Or(name, "unnamed token …"+id[len(id)-6:])
	}
	return person{Subject: subject, Name: cmp.Or(name, subject)}
}

// stepBy is one of those who took a step of an import.
func stepBy(i refdata.Import, subject string) person { return personOf(subject, i.ActorNames[subject]) }

// brief cuts text that would swamp a table.
func brief(text string) string {
	const most = 300
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
