package records

import (
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

const (
	// maxYAMLMarks bounds the punctuation that can start a value, since the
	// library holds the whole file at some 200 bytes a value.
	maxYAMLMarks = 5_000_000
	// maxAliased bounds the values that aliases stand for.
	maxAliased = 3_000_000
)

// YAML returns the tables of a YAML file, in which every scalar is text.
// sheet is the one that will be asked for, if any.
func YAML(file table.Text, sheet string) ([]table.Table, error) {
	top, err := decodeYAML(file())
	if err != nil {
		return nil, err
	}
	c := &yamlConverter{document: &document{}}
	c.convert("", top)
	if c.err != nil {
		return nil, c.err
	}
	return c.tables(sheet)
}

func decodeYAML(in io.Reader) (*yaml.Node, error) {
	marks := &markCounter{in: in}
	dec := yaml.NewDecoder(marks)
	var found *yaml.Node
	for {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case marks.err != nil:
			return nil, table.Malformed(0, "YAML", marks.err)
		case errors.Is(err, io.EOF) && found == nil:
			return nil, table.Refuse(0, table.WholeFile, "is empty")
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, table.Malformed(0, "YAML", err)
		case len(doc.Content) == 0 || isYAMLNull(doc.Content[0]):
		case found != nil:
			return nil, table.Refuse(0, table.WholeFile, "holds more than one YAML document: put the records in one list")
		default:
			found = doc.Content[0]
		}
	}
}

// markCounter fails past [maxYAMLMarks]. It keeps its error, of which the library passes on only the text.
type markCounter struct {
	in       io.Reader
	count    int
	previous byte
	err      error
}

func (m *markCounter) Read(p []byte) (int, error) {
	n, err := m.in.Read(p)
	for _, b := range p[:n] {
		if b == ':' || b == ',' || b == '[' || b == '{' || b == '?' || m.previous == '-' && (b <= ' ' || b >= 0x80) {
			m.count++
		}
		m.previous = b
	}
	if m.count > maxYAMLMarks {
		err = table.TooLarge(0, "has more than %d YAML keys, items and commas; save it as JSON or CSV", maxYAMLMarks)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

func isYAMLNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

type yamlConverter struct {
	*document
	aliasDepth int // how many aliases lead to the value being read
	aliased    int
}

// spend counts a value against what aliases may stand for.
func (c *yamlConverter) spend() {
	if c.aliasDepth == 0 {
		return
	}
	c.aliased++
	if c.aliased > maxAliased || c.aliasDepth > table.MaxDepth {
		c.err = table.TooLarge(0, "has aliases that stand for more than %d values, or for themselves", maxAliased)
	}
}

func (c *yamlConverter) convert(key string, n *yaml.Node) {
	c.spend()
	if c.err != nil {
		return
	}
	switch {
	case n.Kind == yaml.AliasNode:
		c.aliasDepth++
		c.convert(key, n.Alias)
		c.aliasDepth--
	case n.Kind == yaml.MappingNode:
		c.add(object, []byte(key), nil)
		c.convertMembers(n, map[string]bool{}, false)
		c.close()
	case n.Kind == yaml.SequenceNode:
		c.add(array, []byte(key), nil)
		for _, item := range n.Content {
			c.convert("", item)
		}
		c.close()
	case isYAMLNull(n) && n.Value != "NULL" && n.Value != "Null": // which are likelier a code or a label
		c.add(null, []byte(key), nil)
	default:
		c.add(text, []byte(key), []byte(n.Value))
	}
}

// convertMembers adds a mapping's own members, and then those that it merges in with <<.
func (c *yamlConverter) convertMembers(mapping *yaml.Node, seen map[string]bool, merging bool) {
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		c.spend()
		switch {
		case c.err != nil:
			return
		case key.Kind != yaml.ScalarNode:
			c.err = table.Refuse(0, table.WholeFile, "line %d: a key is a list or a mapping, and must be text", key.Line)
		case key.ShortTag() == "!!merge":
			merged = append(merged, pair[1])
		case !seen[key.Value]:
			seen[key.Value] = true
			c.convert(key.Value, pair[1])
		case !merging:
			c.err = table.Refuse(0, table.WholeFile, "line %d: the key %.80q is given twice", key.Line, key.Value)
		}
	}
	for _, source := range merged {
		c.merge(source, seen)
	}
}

func (c *yamlConverter) merge(source *yaml.Node, seen map[string]bool) {
	c.spend()
	if c.err != nil {
		return
	}
	switch source.Kind {
	case yaml.AliasNode:
		c.aliasDepth++
		c.merge(source.Alias, seen)
		c.aliasDepth--
	case yaml.SequenceNode:
		for _, item := range source.Content {
			c.merge(item, seen)
		}
	case yaml.MappingNode:
		c.convertMembers(source, seen, true)
	default:
		c.err = table.Refuse(0, table.WholeFile, "line %d: << must name a mapping", source.Line)
	}
}
