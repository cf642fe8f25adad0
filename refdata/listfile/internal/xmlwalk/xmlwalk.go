// Package xmlwalk walks an XML document as it streams by, within the limits of
// an import. It expands no entities but XML's own five. Only listfile and its
// format packages import it.
package xmlwalk

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// Reader finds no more elements after an error, so callers look at Err once,
// when they are through.
type Reader struct {
	Err error

	decoder *xml.Decoder
	open    []xml.Name // the elements that have been entered
	pending int        // bytes read since the last token
}

// New reads text that is UTF-8 already, whatever its declaration says.
func New(text io.Reader) *Reader {
	x := &Reader{}
	x.decoder = xml.NewDecoder(table.ReaderFunc(func(p []byte) (int, error) {
		x.pending += len(p)
		if x.pending > table.MaxRowBytes {
			return 0, table.TooLarge(0, "has an XML tag or text longer than %d MiB", table.MaxRowBytes>>20)
		}
		return text.Read(p)
	}))
	x.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return x
}

// Token matches tags itself: Decoder.Token would also resolve name spaces,
// which nothing here asks for, at the cost of a copy of each tag.
func (x *Reader) Token() xml.Token {
	token, err := x.decoder.RawToken()
	x.pending = 0
	switch element := token.(type) {
	case xml.StartElement:
		x.open = append(x.open, element.Name)
		if len(x.open) > table.MaxDepth {
			err = table.TooLarge(0, "nests XML elements more than %d deep", table.MaxDepth)
		}
	case xml.EndElement:
		if last := len(x.open) - 1; last >= 0 && x.open[last] == element.Name {
			x.open = x.open[:last]
		} else {
			line, _ := x.decoder.InputPos()
			err = fmt.Errorf("line %d: </%.80s> is not the end of the open element", line, element.Name.Local)
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // only Finish reads past the root
	}
	x.Err = err
	return token
}

// Next finds the next child of the open element at depth; at 0, the root.
func (x *Reader) Next(depth int) (xml.StartElement, bool) {
	for x.Err == nil && len(x.open) >= depth {
		if element, ok := x.Token().(xml.StartElement); ok && len(x.open) == depth+1 {
			return element, true
		}
	}
	return xml.StartElement{}, false
}

// Finish reads to the end of the text, where a second document would otherwise go unseen.
func (x *Reader) Finish() {
	if x.Err != nil {
		return
	}
	_, another := x.Next(0)
	if another {
		x.Err = table.Refuse(0, table.WholeFile, "holds more than one XML document: put the records under one root element")
	} else if errors.Is(x.Err, io.ErrUnexpectedEOF) && len(x.open) == 0 {
		x.Err = nil
	}
}

// Children yields the children of the element just entered, by local name.
// What the caller does not read of a child is skipped.
func (x *Reader) Children() iter.Seq2[string, Attributes] {
	return func(yield func(string, Attributes) bool) {
		depth := len(x.open)
		for {
			element, ok := x.Next(depth)
			if !ok || !yield(element.Name.Local, element.Attr) {
				return
			}
		}
	}
}

// Enter goes into the first child with this name.
func (x *Reader) Enter(name string) bool {
	for child := range x.Children() {
		if child == name {
			return true
		}
	}
	return false
}

// AppendText adds all the text in the element just entered.
func (x *Reader) AppendText(text []byte) []byte {
	for depth := len(x.open); x.Err == nil && len(x.open) >= depth; {
		if data, ok := x.Token().(xml.CharData); ok {
			text = append(text, data...)
		}
	}
	return text
}

// Text is all the text in the element just entered.
func (x *Reader) Text() string { return string(x.AppendText(make([]byte, 0, 64))) }

// indentedBreak is where a line was wrapped to fit the document's layout.
var indentedBreak = regexp.MustCompile(`[ \t]*\n[ \t]+`)

// Unwrap joins the lines of text that was wrapped and indented with its element.
func Unwrap(text string) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	return indentedBreak.ReplaceAllString(text, " ")
}

// Attributes are those of one element.
type Attributes []xml.Attr

// Get finds an attribute by its local name.
func (a Attributes) Get(local string) string {
	for _, attr := range a {
		if attr.Name.Local == local {
			return attr.Value
		}
	}
	return ""
}
