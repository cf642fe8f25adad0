package records

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
	"github.com/acuan/acuan/refdata/listfile/internal/xmlwalk"
)

// ownText is the key of the text in an XML element that also has attributes or
// children. No element has this name.
const ownText = "#text"

// XML returns the tables of an XML file. An attribute is the member @name, and
// an element with a language is the member name.fr.
func XML(file table.Text) ([]table.Table, error) {
	p := &xmlParser{document: &document{isXML: true}, x: xmlwalk.New(file())}
	if top, ok := p.x.Next(0); ok {
		p.locale, _ = table.DeclaredLocale(xmlwalk.Attributes(top.Attr).Get("lang")) // it is only a hint
		p.parse(top)
		p.x.Finish()
	}
	if p.x.Err != nil {
		return nil, table.Malformed(0, "XML", p.x.Err)
	}
	return p.tables("")
}

type xmlParser struct {
	*document
	x *xmlwalk.Reader
	// pending is the text of the open elements so far, the outermost first.
	pending []byte
}

// language is what xml:lang says, or a plain lang that is an element's only attribute.
// Beside others, that is a field of a record, as in a list of languages.
func language(element xml.StartElement) string {
	for _, attr := range element.Attr {
		if isLanguage(attr, element) {
			return strings.TrimSpace(attr.Value)
		}
	}
	return ""
}

func isLanguage(attr xml.Attr, element xml.StartElement) bool {
	return attr.Name.Local == "lang" && (attr.Name.Space != "" || len(element.Attr) == 1)
}

// isMarkup tells the attributes that hold no data.
func isMarkup(attr xml.Attr, element xml.StartElement) bool {
	return isLanguage(attr, element) || attr.Name.Local == "xmlns" || slices.Contains([]string{"xmlns", "xml", "xsi"}, attr.Name.Space)
}

// parse reads the element just entered. It becomes an object at its first attribute or child.
func (p *xmlParser) parse(element xml.StartElement) {
	key := element.Name.Local
	if tag := language(element); tag != "" {
		key += "." + tag
	}
	isObject := false
	open := func() {
		if !isObject {
			p.add(object, []byte(key), nil)
			isObject = true
		}
	}
	for _, attr := range element.Attr {
		if !isMarkup(attr, element) {
			open()
			p.add(text, []byte("@"+attr.Name.Local), []byte(attr.Value))
		}
	}
	start := len(p.pending)
	hasText := p.parseContent(open)
	var content []byte
	if hasText {
		content = bytes.TrimSpace(p.pending[start:])
	}
	if bytes.IndexByte(content, '\n') >= 0 {
		content = []byte(xmlwalk.Unwrap(string(content)))
	}
	if !isObject {
		p.add(text, []byte(key), content)
		return
	}
	if hasText {
		p.add(text, []byte(ownText), content)
	} else {
		p.pending = p.pending[:start]
	}
	p.close()
}

// parseContent reads to the element's end, and calls open before each child.
// The text of a child stays in pending, so that H<sub>2</sub>O is H2O.
func (p *xmlParser) parseContent(open func()) (hasText bool) {
	for p.x.Err == nil {
		switch token := p.x.Token().(type) {
		case xml.CharData:
			p.pending = append(p.pending, token...)
			hasText = hasText || len(bytes.TrimSpace(token)) > 0
		case xml.StartElement:
			open()
			p.parse(token)
		case xml.EndElement:
			return hasText
		}
		if p.err != nil {
			p.x.Err = p.err
		}
	}
	return false
}
