package listfile

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// metaColumn is the column of one metadata key.
type metaColumn struct {
	column
	key string
	valueType
}

func (p plan) metaColumns(byKey map[string]string) (all []metaColumn) {
	for _, key := range sortedKeys(byKey) {
		all = append(all, metaColumn{column: p.header.column(byKey[key]), key: key, valueType: typeInSchema(p.schema, key)})
	}
	return all
}

// readMetadata lays the Meta columns over the column of objects. The links are added later.
func (m *mapper) readMetadata() (metadata patch.Field[refdata.JSON]) {
	object := m.text(&m.metadata)
	switch {
	case len(m.meta)+len(m.links) > 0:
	case !m.metadata.isMapped():
		return metadata
	case object == "":
		return patch.Null[refdata.JSON]()
	default:
		return patch.Value(refdata.JSON(object))
	}

	text := append(m.scratch[:0], '{')
	if object != "" {
		var members map[string]jsontext.Value
		if json.Unmarshal([]byte(object), &members) != nil {
			m.cellFault(m.metadata.name, "must be a JSON object")
		}
		for _, key := range sortedKeys(members) {
			if m.mapping.Meta[key] == "" && m.mapping.Link[key] == "" {
				text = append(table.AppendKey(text, key), members[key]...)
			}
		}
	}
	for _, meta := range m.meta {
		text = m.appendTyped(table.AppendKey(text, meta.key), meta)
	}
	m.scratch = append(text, '}')
	m.textBytes += len(m.scratch)
	return patch.Value(refdata.JSON(m.scratch))
}

// appendTyped adds a column's value as the type that the set's schema gives its key.
func (m *mapper) appendTyped(out []byte, meta metaColumn) []byte {
	text := m.text(&meta.column)
	if text == "" {
		return append(out, "null"...)
	}
	typed, ok := meta.append(out, text)
	switch {
	case ok:
		return typed
	case isPlaceholder(text):
		m.placeholders.add(text)
	default:
		m.cellFault(meta.name, "%.40q is not %s, which the set's schema says %.40q is", text, meta.valueType, meta.key)
	}
	return append(out, "null"...)
}

// readLinks keeps the row's targets until it is known which rows repeat its code.
func (m *mapper) readLinks() {
	for _, link := range m.links {
		var targets []string
		switch text := m.text(&link.column); {
		case text == "":
		case link.kind == arrayType || m.row.Kind(link.place()) == table.Structure:
			targets = splitList(text)
		default:
			targets = []string{text}
		}
		m.linkValues = append(m.linkValues, targets)
	}
}

// addLinks gives some entries, which are one code over one time, the targets of them all.
func (m *mapper) addLinks(group []int) {
	var members []byte
	for k, link := range m.links {
		var targets []string
		for _, i := range group {
			targets = append(targets, m.linkValues[i*len(m.links)+k]...)
		}
		slices.Sort(targets) // so that a release in another order changes nothing
		members = append(table.AppendString(append(members, ','), link.key), ':')
		members = appendTargets(members, slices.Compact(targets), link.kind == arrayType)
	}
	var before, after refdata.JSON
	for _, i := range group {
		if metadata, _ := m.entries[i].Metadata.Get(); metadata != before && m.textBytes <= table.MaxTextBytes {
			before = metadata
			after = refdata.JSON(strings.Replace(string(metadata[:len(metadata)-1])+string(members), "{,", "{", btoi(metadata == "{}")) + "}")
			m.textBytes += len(after)
		}
		m.entries[i].Metadata = patch.Value(after)
	}
}

func appendTargets(out []byte, targets []string, asArray bool) []byte {
	switch {
	case len(targets) == 0:
		return append(out, "null"...)
	case len(targets) == 1 && !asArray:
		return table.AppendString(out, targets[0])
	}
	list, _ := json.Marshal(targets) // they are valid text
	return append(out, list...)
}
