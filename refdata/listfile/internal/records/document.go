// Package records reads JSON, YAML and XML on one model. Each is parsed into a
// document, whose repeated collections become tables with dotted paths as
// their columns. Only listfile imports it.
package records

import (
	"iter"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// maxValues bounds the memory of a document, at 16 bytes a value.
const maxValues = 30_000_000

type kind uint8

const (
	null    kind = iota
	text         // a string
	literal      // a number, true or false, as written
	opaque       // JSON that is not looked into
	object
	array
)

// A node is a value, by its place in the document. What it holds comes right after it.
type node int32

const root node = 0

// value has its key and then its text in the document's text, up to the next value's key.
type value struct {
	keyStart, textStart uint32
	end                 node // the first node that is not inside this one
	kind                kind
}

// blockSize is how many values are allocated at once, so that none is ever copied.
const blockSize = 1 << 12

// document is a file's values in their order.
type document struct {
	blocks []*[blockSize]value
	count  node
	text   strings.Builder
	open   []node // the objects and arrays being filled
	err    error  // the first limit that was passed

	isXML  bool // a key may repeat, and an object may have text of its own
	export bool
	locale string
}

func (d *document) at(n node) *value { return &d.blocks[n/blockSize][n%blockSize] }

// add appends a value to the open object or array. An object or array stays open until [document.close].
func (d *document) add(k kind, key, content []byte) {
	if d.count%blockSize == 0 {
		d.blocks = append(d.blocks, new([blockSize]value))
	}
	start := d.text.Len()
	if size := len(key) + len(content); d.text.Cap()-start < size {
		d.text.Grow(size) // which doubles it, as Write does not
	}
	d.text.Write(key)
	d.text.Write(content)
	*d.at(d.count) = value{keyStart: uint32(start), textStart: uint32(start + len(key)), end: d.count + 1, kind: k}
	if k == object || k == array {
		d.open = append(d.open, d.count)
	}
	d.count++
	switch {
	case len(d.open) > table.MaxDepth:
		d.err = table.TooLarge(0, "nests its values more than %d deep", table.MaxDepth)
	case len(content) > table.MaxRowBytes:
		d.err = table.TooLarge(0, "has a value longer than %d MiB", table.MaxRowBytes>>20)
	case d.count > maxValues:
		d.err = table.TooLarge(0, "has more than %d values", maxValues)
	case d.text.Len() > table.MaxTextBytes:
		d.err = table.TooLarge(0, "unfolds into more than %d MiB of text", table.MaxTextBytes>>20)
	}
}

func (d *document) close() {
	last := len(d.open) - 1
	d.at(d.open[last]).end = d.count
	d.open = d.open[:last]
}

func (d *document) kind(n node) kind { return d.at(n).kind }

func (d *document) key(n node) string {
	v := d.at(n)
	return d.text.String()[v.keyStart:v.textStart]
}

// content is the text of a value that is no object or array.
func (d *document) content(n node) string {
	rest := d.text.String()
	if n+1 < d.count {
		rest = rest[:d.at(n+1).keyStart]
	}
	return rest[d.at(n).textStart:]
}

// members yields what an object or array holds.
func (d *document) members(n node) iter.Seq[node] {
	return func(yield func(node) bool) {
		for member, end := n+1, d.at(n).end; member < end; member = d.at(member).end {
			if !yield(member) {
				return
			}
		}
	}
}

// first is the first member of an object or array, if it has one.
func (d *document) first(n node) (node, bool) { return n + 1, n+1 < d.at(n).end }

// appendJSON adds a value as JSON.
func (d *document) appendJSON(out []byte, n node) []byte {
	switch d.kind(n) {
	case null:
		return append(out, "null"...)
	case text:
		return table.AppendString(out, d.content(n))
	case array:
		var items []node
		for item := range d.members(n) {
			items = append(items, item)
		}
		return d.appendArray(out, items)
	case object:
		return d.appendObject(out, n)
	}
	return append(out, d.content(n)...)
}

func (d *document) appendArray(out []byte, items []node) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = d.appendJSON(out, item)
	}
	return append(out, ']')
}

// appendObject makes an array of the XML elements that share a name.
func (d *document) appendObject(out []byte, n node) []byte {
	var keys []string
	byKey := map[string][]node{}
	for member := range d.members(n) {
		key := d.key(member)
		if key == ownText && d.isXML {
			key = valueColumn
		}
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key] = append(byKey[key], member)
	}
	out = append(out, '{')
	for _, key := range keys {
		out = table.AppendKey(out, key)
		if members := byKey[key]; len(members) == 1 {
			out = d.appendJSON(out, members[0])
		} else {
			out = d.appendArray(out, members)
		}
	}
	return append(out, '}')
}
