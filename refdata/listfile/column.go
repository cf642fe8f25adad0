package listfile

import (
	"slices"
	"strings"
)

// A column is where a mapped value comes from: one place in the row, or several joined.
type column struct {
	name   string // as the mapping has it; "" if nothing is mapped
	places []int
	glue   []string // of joined places: the text before each, and after the last
}

func (c *column) isMapped() bool { return c.name != "" }

// place is that of the first part, or -1.
func (c column) place() int {
	if len(c.places) == 0 {
		return -1
	}
	return c.places[0]
}

// column finds a name that has been checked.
func (h header) column(name string) column {
	if name == "" {
		return column{}
	}
	c := column{name: name}
	parts := h.parts(name)
	for _, part := range parts {
		c.places = append(c.places, h.matches(part)[0])
	}
	if parts[0] != name {
		c.glue = placeholder.Split(name, -1)
	}
	return c
}

// read is the column's text, given each place's. A blank part makes the whole blank.
func (c *column) read(cell func(place int) string) string {
	switch {
	case !c.isMapped():
		return ""
	case c.glue == nil:
		return cell(c.places[0])
	}
	var joined strings.Builder
	for i, place := range c.places {
		text := cell(place)
		if text == "" {
			return ""
		}
		joined.WriteString(c.glue[i])
		joined.WriteString(text)
	}
	joined.WriteString(c.glue[len(c.places)])
	return joined.String()
}

// A condition tests a column for some values.
type condition struct {
	column
	negated bool
	values  []string // nil for a column that says true or false itself
}

// parseCondition reads COLUMN, COLUMN=A,B or COLUMN!=A,B. A column's name may
// hold an equals sign, and a value a comma.
func (h header) parseCondition(text string) condition {
	if len(h.matches(text)) > 0 || !strings.Contains(text, "=") {
		return condition{column: column{name: text}}
	}
	at := func(sign int) condition {
		name, negated := strings.CutSuffix(text[:sign], "!")
		values := append(strings.Split(text[sign+1:], ","), text[sign+1:])
		for i := range values {
			values[i] = strings.TrimSpace(values[i])
		}
		return condition{column: column{name: strings.TrimSpace(name)}, negated: negated, values: values}
	}
	first := strings.Index(text, "=")
	if second := strings.Index(text[first+1:], "="); second >= 0 && len(h.matches(at(first).name)) == 0 {
		if later := at(first + 1 + second); len(h.matches(later.name)) > 0 {
			return later
		}
	}
	return at(first)
}

// condition finds one that has been checked.
func (h header) condition(text string) condition {
	c := h.parseCondition(text)
	c.column = h.column(c.name)
	return c
}

// filters finds the conditions on rows. Those that want values of one column are alternatives.
func (h header) filters(where []string) (filters []condition) {
	for _, text := range where {
		c := h.condition(text)
		same := slices.IndexFunc(filters, func(other condition) bool {
			return other.negated == c.negated && slices.Equal(other.places, c.places)
		})
		if same < 0 {
			filters = append(filters, c)
		} else {
			filters[same].values = append(filters[same].values, c.values...)
		}
	}
	return filters
}

// holds compares regardless of case. The values true and false stand for all their spellings.
func (c condition) holds(text string) bool {
	found := slices.ContainsFunc(c.values, func(value string) bool {
		if value == "true" || value == "false" {
			truth, known := parseTruth(text)
			return known && truth == (value == "true")
		}
		return strings.EqualFold(value, text)
	})
	return found != c.negated
}

func parseTruth(text string) (truth, known bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "t", "1", "x", "ya", "ja", "oui", "wahr", "vrai":
		return true, true
	case "false", "no", "n", "f", "0", "tidak", "nein", "non", "falsch", "faux":
		return false, true
	}
	return false, false
}

// isPlaceholder tells what people and programs write for "nothing".
func isPlaceholder(text string) bool {
	const longest = len("(null)")
	if len(text) > longest {
		return false
	}
	switch strings.ToLower(text) {
	case "", "-", "--", "–", "—", "n/a", "#n/a", "na", "n.a.", "nan", "null", "(null)", "nil", "none", "(none)", `\n`:
		return true
	}
	return false
}
