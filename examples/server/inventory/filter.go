package inventory

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/patch"
)

// A view is a client's choice of rows, fields and order.
type view struct {
	Where  jsontext.Value `json:"where,omitzero"`
	Select []string       `json:"select,omitzero" validate:"max=100"`
	Sort   []sortColumn   `json:"sort_columns,omitzero" validate:"max=100"`
}

type sortColumn struct {
	Column    string `json:"column"`
	Direction string `json:"direction"`
}

type filter struct {
	Logic      string      `json:"logic"`
	Conditions []condition `json:"conditions"`
}

type condition struct {
	Key      string         `json:"key"`
	Operator string         `json:"operator"`
	Value    jsontext.Value `json:"value"`
}

const maxConditions = 100

func (q *query) apply(v view) error {
	for _, name := range v.Select {
		if _, ok := q.column(name); !ok {
			return badRequest("Invalid select fields", fmt.Sprintf("%s has no field %.64q", q.resource, name))
		}
	}
	if len(v.Select) > 0 {
		q.shown = slices.DeleteFunc(slices.Clone(q.columns), func(c column) bool { return !slices.Contains(v.Select, string(c)) })
	}
	var order string
	for _, s := range v.Sort {
		direction := cmp.Or(strings.ToUpper(s.Direction), "ASC")
		if c, ok := q.column(s.Column); ok && (direction == "ASC" || direction == "DESC") {
			order += fmt.Sprintf("%s %s, ", c, direction)
		}
	}
	if len(v.Sort) > 0 && order == "" {
		return invalid("sort_columns", "needs a field of %s and the direction ASC or DESC", q.resource)
	}
	q.order = order + string(q.key) // the key breaks ties, so that pages do not overlap
	return q.where(v.Where)
}

// where applies an equality filter: one condition, a list of them, or {logic, conditions}.
func (q *query) where(raw jsontext.Value) error {
	switch {
	case raw == nil || raw.Kind() == 'n':
		return nil
	case raw.Kind() == '[':
		raw = fmt.Appendf(nil, `{"conditions":%s}`, raw)
	case members(raw)["key"] != nil:
		raw = fmt.Appendf(nil, `{"conditions":[%s]}`, raw)
	}
	f, err := patch.Parse[filter](raw)
	if err != nil {
		return badRequest("Invalid where format", "where: "+err.Error())
	}
	logic := cmp.Or(strings.ToUpper(f.Logic), "AND")
	if logic != "AND" && logic != "OR" || len(f.Conditions) > maxConditions {
		return badRequest("Invalid where format", fmt.Sprintf("where joins up to %d conditions by AND or OR", maxConditions))
	}
	tests := make([]string, len(f.Conditions))
	for i, given := range f.Conditions {
		tests[i], err = q.conditionSQL(given)
		if err != nil {
			return err
		}
	}
	q.filters = len(tests)
	if q.filters > 0 {
		q.conditions += " AND (" + strings.Join(tests, " "+logic+" ") + ")"
	}
	return nil
}

func (q *query) conditionSQL(given condition) (string, error) {
	c, ok := q.column(given.Key)
	value := string(given.Value)
	kind := given.Value.Kind()
	if kind == '"' {
		value = unquote(given.Value)
	}
	switch {
	case !ok:
		return "", badRequest("Invalid where field", fmt.Sprintf("%s has no field %.64q", q.resource, given.Key))
	case given.Value == nil || kind == '[' || kind == '{' || cmp.Or(given.Operator, "=") != "=":
		return "", badRequest("Invalid where format", fmt.Sprintf("The condition on %s needs one value, and no operator but =", c))
	case kind == 'n':
		return string(c) + " IS NULL", nil
	case c == q.key:
		var key id
		if key.UnmarshalText([]byte(value)) != nil || key == "" {
			return "", invalid("where", "has a value for %s that is not a UUID", c)
		}
		value = string(key)
		q.records = append(q.records, q.lockKey(value))
	}
	return string(c) + " = " + q.bind(value), nil
}

// search keeps the rows in which one field, or any of the usual ones, contains term in any letter case.
func (q *query) search(term text, parameter, field string) error {
	columns := q.searched
	if c, ok := q.column(field); ok {
		columns = []column{c}
	} else if field != "" && field != "all" {
		return invalid(parameter, "must be a field of %s, or all", q.resource)
	}
	q.contains(columns, term)
	return nil
}

func (q *query) contains(columns []column, term text) {
	if term != "" {
		pattern := q.bind(anyCase(term))
		q.conditions += " AND (" + join(columns, " OR ", func(c column) string { return string(c) + "::text ~ " + pattern }) + ")"
	}
}

// anyCase spells out each letter's cases, since in the C locale lower() and ILIKE know only ASCII.
func anyCase(term text) (pattern string) {
	for _, r := range term {
		if upper, lower := unicode.ToUpper(r), unicode.ToLower(r); upper != lower {
			pattern += fmt.Sprintf("[%c%c%c]", r, upper, lower)
		} else {
			pattern += regexp.QuoteMeta(string(r))
		}
	}
	return pattern
}
