package layer

import (
	"slices"
	"strings"
)

// AttributeIndex finds a table's rows by the values of one attribute.
type AttributeIndex struct {
	// The rows of each value, in the table's Order. Those without any are under "".
	rows map[string][]int32
}

// IndexAttribute also returns the index's size in bytes.
func (t *Table) IndexAttribute(attribute string) (*AttributeIndex, int) {
	x := &AttributeIndex{rows: map[string][]int32{}}
	bytes := 0
	var values []string
	for _, i := range t.Order() {
		values = AppendValues(values[:0], t.Rows[i].Metadata, attribute)
		if len(values) == 0 {
			values = append(values, "")
		}
		for _, value := range values {
			rows := x.rows[value]
			if rows == nil {
				bytes += 80 + len(value)
			}
			if len(rows) == 0 || rows[len(rows)-1] != i { // an array can repeat a value
				x.rows[value] = append(rows, i)
				bytes += 8
			}
		}
	}
	// Copies keep no row's metadata alive once the table has gone.
	for value, rows := range x.rows {
		x.rows[strings.Clone(value)] = rows
	}
	return x, bytes
}

// Rows returns the rows that have a value, in the table's Order.
func (x *AttributeIndex) Rows(value string) []int32 { return x.rows[value] }

// Attributes returns those that have a value in any row, and their size in bytes.
func (t *Table) Attributes() (map[string]bool, int) {
	attributes := map[string]bool{}
	bytes := 0
	for i := range t.Rows {
		for attribute := range allValues(t.Rows[i].Metadata) {
			if !attributes[attribute] {
				attributes[strings.Clone(attribute)] = true
				bytes += 48 + len(attribute)
			}
		}
	}
	return attributes, bytes
}

// A Condition asks for a value of an attribute.
type Condition struct {
	Attribute, Value string
	Rows             []int32 // those of the table that meet it
}

// AppendMeeting appends, in no order, the shown codes that meet a condition whose value
// is not empty. Its time does not grow with the edits and overrides that do not.
func (v *View) AppendMeeting(matches []Match, c Condition) []Match {
	touched := make([]string, 0, 8)
	for _, i := range c.Rows {
		if code := v.Rows[i].Code; v.touches(code) {
			touched = append(touched, code)
		} else if m, shown := v.asInTable(i); shown {
			matches = append(matches, m)
		}
	}
	touched = v.recentValues.appendCodes(touched, v.recent, c.Attribute, c.Value)
	touched = v.Own.values.appendCodes(touched, v.Own.codes, c.Attribute, c.Value)
	slices.Sort(touched)
	for _, code := range slices.Compact(touched) {
		if m := v.Match(code); v.Shows(m) && HasValue(m.Metadata(), c.Attribute, c.Value) {
			matches = append(matches, m)
		}
	}
	return matches
}
