package layer

import (
	"slices"
	"strings"
)

// AttributeIndex finds a table's rows by the values of one attribute. Those without any are under "".
//
// Most values are short, and stand in the slots of an open-addressed hash table with their first
// row. Finding one then waits for memory once, where a Go map waits three times: for its slot,
// its key's bytes and its rows. BenchmarkLookup in package resolve shows the gain.
type AttributeIndex struct {
	slots []valueSlot
	rows  []int32            // of the short values, one after another
	long  map[string][]int32 // the values that fit no slot
}

// valueSlot is half a cache line. It is empty while its count is 0.
type valueSlot struct {
	text         [19]byte
	length       uint8
	start, count int32 // in the index's rows
	first        [1]int32
}

func fitsSlot(value string) bool { return len(value) <= len(valueSlot{}.text) }

// IndexAttribute also returns the index's size in bytes.
func (t *Table) IndexAttribute(attribute string) (*AttributeIndex, int) {
	byValue := t.rowsByValue(attribute)
	x := &AttributeIndex{slots: make([]valueSlot, slotsFor(len(byValue))), long: map[string][]int32{}}
	bytes := 32 * len(x.slots)
	for value, rows := range byValue {
		bytes += 8 * len(rows)
		if !fitsSlot(value) {
			x.long[strings.Clone(value)] = rows // a copy keeps no row's metadata alive once the table has gone
			bytes += 80 + len(value)
			continue
		}
		slot := x.slotOf(value)
		*slot = valueSlot{length: uint8(len(value)), start: int32(len(x.rows)), count: int32(len(rows)), first: [1]int32{rows[0]}}
		copy(slot.text[:], value)
		x.rows = append(x.rows, rows...)
	}
	return x, bytes
}

func (t *Table) rowsByValue(attribute string) map[string][]int32 {
	byValue := map[string][]int32{}
	var values []string
	for _, i := range t.Order() {
		values = AppendValues(values[:0], t.Rows[i].Metadata, attribute)
		if len(values) == 0 {
			values = append(values, "")
		}
		for _, value := range values {
			rows := byValue[value]
			if len(rows) == 0 || rows[len(rows)-1] != i { // an array can repeat a value
				byValue[value] = append(rows, i)
			}
		}
	}
	return byValue
}

// slotOf returns the slot of a short value, or the empty one where it would stand.
func (x *AttributeIndex) slotOf(value string) *valueSlot {
	for at := HashOf(value); ; at++ {
		slot := &x.slots[at&uint64(len(x.slots)-1)]
		if slot.count == 0 || string(slot.text[:slot.length]) == value {
			return slot
		}
	}
}

// Rows returns the rows that have a value, in the table's Order.
func (x *AttributeIndex) Rows(value string) []int32 {
	if !fitsSlot(value) {
		return x.long[value]
	}
	slot := x.slotOf(value)
	if slot.count == 1 {
		return slot.first[:]
	}
	return x.rows[slot.start:][:slot.count]
}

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
		if v.touches(i) {
			touched = append(touched, v.Rows[i].Code)
		} else if m, shown := v.asInTable(i); shown {
			matches = append(matches, m)
		}
	}
	touched = v.recentValues.appendCodes(touched, v.recent, c.Attribute, c.Value)
	touched = v.Own.values.appendCodes(touched, v.Own.codes, c.Attribute, c.Value)
	if len(touched) == 0 {
		return matches
	}
	slices.Sort(touched)
	for _, code := range slices.Compact(touched) {
		if m := v.Match(code); v.Shows(m) && HasValue(m.Metadata(), c.Attribute, c.Value) {
			matches = append(matches, m)
		}
	}
	return matches
}
