package listfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/dates"
)

// statusWords say whether a code is deprecated.
var statusWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq("active aktif current valid enabled live new published approved") {
		words[word] = false
	}
	for word := range strings.FieldsSeq("inactive nonaktif deprecated withdrawn retired obsolete expired deleted removed disabled " +
		"discontinued superseded cancelled canceled closed archived historic historical invalid") {
		words[word] = true
	}
	return words
}()

// flagColumn reads a column of true and false, and keeps count of what it understood.
type flagColumn struct {
	condition
	words map[string]bool // further spellings
	// isStatus says that only its header suggests it, as "status". There 1 may mean either.
	isStatus bool

	known   int
	raised  []string // the different values that were read as true
	unknown []unknownFlag
}

type unknownFlag struct {
	row  int
	text string
}

func (m *mapper) readFlag(c *flagColumn) bool {
	if !c.isMapped() {
		return false
	}
	text := m.text(&c.column)
	if c.values != nil {
		return c.holds(text)
	}
	if text == "" {
		return false
	}
	lower := strings.ToLower(text)
	truth, known := c.words[lower]
	if !known && !c.isStatus {
		truth, known = parseTruth(lower)
	}
	if !known {
		c.unknown = append(c.unknown, unknownFlag{row: m.row.Number, text: text})
		return false
	}
	c.known++
	if truth && !slices.Contains(c.raised, lower) {
		c.raised = append(c.raised, lower)
	}
	return truth
}

// holdsSomethingElse reports whether a column that only its header suggests is
// better left unread. A status that may mean withdrawn is not: it is asked about.
func (c *flagColumn) holdsSomethingElse() bool {
	if c.isStatus {
		return c.known == 0 && len(c.unknown) > 0 && c.likelyWithdrawn() == nil
	}
	return len(c.unknown) > c.known
}

// likelyWithdrawn lists the values of a status that would mean withdrawn, if it
// holds only true and false, or only the letters of active, inactive and deleted.
func (c *flagColumn) likelyWithdrawn() (values []string) {
	for _, flag := range c.unknown {
		lower := strings.ToLower(flag.text)
		truth, isTruth := parseTruth(lower)
		switch {
		case isTruth && !truth, lower == "i", lower == "d":
			if !slices.Contains(values, lower) {
				values = append(values, lower)
			}
		case !isTruth && lower != "a":
			return nil
		}
	}
	return values
}

func (c *flagColumn) holdsDates() bool {
	return !slices.ContainsFunc(c.unknown, func(flag unknownFlag) bool {
		_, err := dates.Parse(flag.text, true)
		return err != nil && !isPlaceholder(flag.text)
	})
}

// revisedGuess returns the plan without a guessed column of flags that holds something else.
func (m *mapper) revisedGuess() (revised plan, changed bool) {
	p := m.plan
	var name string
	switch {
	case p.guessed.Deprecated != "" && m.deprecated.holdsSomethingElse():
		name = p.mapping.Deprecated
		p.guessed.Deprecated, p.mapping.Deprecated = "", ""
		if p.mapping.ValidTo == "" && !m.deprecated.isStatus && m.deprecated.holdsDates() {
			p.mapping.ValidTo = name // such as "Withdrawn"
			return p, true
		}
	case p.guessed.Heading != "" && len(m.heading.unknown) > 0:
		name = p.mapping.Heading
		p.guessed.Heading, p.mapping.Heading = "", ""
	default:
		return p, false
	}
	p.note("Column %.80q is not read: it holds something other than true or false.", name)
	return p, true
}

func (m *mapper) checkFlags() {
	for _, flag := range m.heading.unknown {
		m.fault(refdata.Fault{Row: flag.row, Field: m.heading.name, Problem: fmt.Sprintf("%.40q is neither true nor false", flag.text)})
	}
	c := &m.deprecated
	if len(c.unknown) == 0 {
		return
	}
	values := append(c.likelyWithdrawn(), c.raised...)
	if len(values) == 0 {
		values = []string{c.unknown[0].text}
	}
	fix := Mapping{Deprecated: c.name + "=" + strings.Join(values, ",")}.asFix()
	for _, flag := range c.unknown {
		m.fault(refdata.Fault{Row: flag.row, Field: c.name, Fix: fix,
			Problem: fmt.Sprintf("%.40q does not say whether the code is deprecated: mend it, or name the values that mean so", flag.text)})
	}
}
