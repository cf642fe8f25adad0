package listfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
)

// xmlReader walks a document as it streams by. After an error it finds no more
// elements, so callers look at err once, when they are through.
type xmlReader struct {
	decoder *xml.Decoder
	open    []xml.Name // the elements that have been entered
	pending int        // bytes read since the last token
	err     error
}

func newXMLReader(text io.Reader) *xmlReader {
	x := &xmlReader{}
	x.decoder = xml.NewDecoder(readerFunc(func(p []byte) (int, error) {
		if x.pending += len(p); x.pending > maxRowBytes {
			return 0, tooLarge(0, "has an XML tag or text longer than %d MiB", maxRowBytes>>20)
		}
		return text.Read(p)
	}))
	// The text has been decoded, whatever its declaration says.
	x.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return x
}

// token matches tags itself: Decoder.Token would also resolve name spaces,
// which nothing here asks for, at the cost of a copy of each tag.
func (x *xmlReader) token() xml.Token {
	token, err := x.decoder.RawToken()
	x.pending = 0
	switch element := token.(type) {
	case xml.StartElement:
		if x.open = append(x.open, element.Name); len(x.open) > maxDepth {
			err = tooLarge(0, "nests XML elements more than %d deep", maxDepth)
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
		err = io.ErrUnexpectedEOF // no caller reads past the root
	}
	x.err = err
	return token
}

// next finds the next child of the open element at depth; at 0, the root.
func (x *xmlReader) next(depth int) (xml.StartElement, bool) {
	for x.err == nil && len(x.open) >= depth {
		if element, ok := x.token().(xml.StartElement); ok && len(x.open) == depth+1 {
			return element, true
		}
	}
	return xml.StartElement{}, false
}

// children yields the children of the element just entered, by local name.
// What the caller does not read of a child is skipped.
func (x *xmlReader) children() iter.Seq2[string, attributes] {
	return func(yield func(string, attributes) bool) {
		for depth := len(x.open); ; {
			element, ok := x.next(depth)
			if !ok || !yield(element.Name.Local, element.Attr) {
				return
			}
		}
	}
}

// enter goes into the first child with this name.
func (x *xmlReader) enter(name string) bool {
	for child := range x.children() {
		if child == name {
			return true
		}
	}
	return false
}

// appendText adds all the text in the element just entered.
func (x *xmlReader) appendText(text []byte) []byte {
	for depth := len(x.open); x.err == nil && len(x.open) >= depth; {
		if data, ok := x.token().(xml.CharData); ok {
			text = append(text, data...)
		}
	}
	return text
}

func (x *xmlReader) text() string { return string(x.appendText(make([]byte, 0, 64))) }

type attributes []xml.Attr

func (a attributes) get(local string) string {
	for _, attr := range a {
		if attr.Name.Local == local {
			return attr.Value
		}
	}
	return ""
}
