package rules

import (
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/reftype"
)

// threeWay is one period as it is stored, as the file would have it, and as the earlier releases would.
type threeWay struct{ stored, file, released *layer.Row }

// A plainField is a field of a row that is one value.
type plainField struct {
	name string
	text func(*layer.Row) string
	copy func(to, from *layer.Row)
}

var plainFields = []plainField{
	{
		name: "parent",
		text: func(r *layer.Row) string { return r.Parent },
		copy: func(to, from *layer.Row) { to.Parent = from.Parent },
	},
	{
		name: "sortOrder",
		text: orderText,
		copy: func(to, from *layer.Row) {
			to.SortOrder = from.SortOrder
			to.InheritsOrder = from.InheritsOrder
		},
	},
	{
		name: "heading",
		text: func(r *layer.Row) string { return strconv.FormatBool(r.Heading) },
		copy: func(to, from *layer.Row) { to.Heading = from.Heading },
	},
	{
		name: "validFrom",
		text: func(r *layer.Row) string { return instantText(r.From) },
		copy: func(to, from *layer.Row) { to.From = from.From },
	},
	{
		name: "validTo",
		text: func(r *layer.Row) string { return instantText(r.To) },
		copy: func(to, from *layer.Row) { to.To = from.To },
	},
	{
		name: "deprecated",
		text: deprecationText,
		copy: copyDeprecation,
	},
}

func orderText(r *layer.Row) string {
	if r.InheritsOrder {
		return ""
	}
	return strconv.Itoa(int(r.SortOrder))
}

func deprecationText(r *layer.Row) string {
	if r.SuccessorCode != "" {
		return "true, superseded by " + r.SuccessorCode
	}
	return strconv.FormatBool(r.IsDeprecated())
}

func copyDeprecation(to, from *layer.Row) {
	to.Deprecated = from.Deprecated
	to.Successor = from.Successor
	to.SuccessorCode = from.SuccessorCode
}

func instantText(at layer.Instant) string { return reftype.At(at.Time()).String() }

// A fieldMerge decides field by field, and notes the edits that it keeps and overwrites.
type fieldMerge struct {
	threeWay
	fileWins bool
	result   *mergeResult
}

// keeps reports whether a field that differs from the file stays as it is stored.
func (m fieldMerge) keeps(name string, text func(*layer.Row) string) bool {
	stored := text(m.stored)
	file := text(m.file)
	released := text(m.released)
	switch {
	case file == stored:
	case file == released && !m.fileWins:
		m.result.kept = append(m.result.kept, fieldEdit(m.stored, name, stored, file))
		return true
	case stored != released:
		m.result.overwritten = append(m.result.overwritten, fieldEdit(m.stored, name, stored, file))
	}
	return false
}

// mergeFields returns the file's row, with the stored value of each field that the publisher has not changed.
func (m *codeMerge) mergeFields(rows threeWay, result *mergeResult) layer.Row {
	if m.history.tookEffectAt(rows.stored.From) && rows.file.From == rows.released.From {
		rows.file.From = rows.stored.From // a release started it then, which is nobody's edit
	}
	fields := fieldMerge{threeWay: rows, fileWins: m.fileWins, result: result}
	next := *rows.file
	for _, field := range plainFields {
		if fields.keeps(field.name, field.text) {
			field.copy(&next, rows.stored)
		}
	}
	if !slices.Equal(rows.file.Labels, rows.stored.Labels) {
		next.Labels = fields.labels()
	}
	if rows.file.Metadata != rows.stored.Metadata {
		next.Metadata = fields.metadata()
	}
	return next
}

func (m fieldMerge) labels() (merged []reftype.Label) {
	var locales []string
	for _, l := range slices.Concat(m.stored.Labels, m.file.Labels) {
		locales = append(locales, l.Locale)
	}
	slices.Sort(locales)
	for _, locale := range slices.Compact(locales) {
		in := func(r *layer.Row) reftype.Label {
			if l := r.LabelIn(locale); l != nil {
				return *l
			}
			return reftype.Label{Locale: locale}
		}
		next := in(m.file)
		if m.keeps("labels."+locale, func(r *layer.Row) string { return in(r).Label }) {
			next.Label = in(m.stored).Label
		}
		if next.Label == "" && in(m.file).Label != in(m.stored).Label {
			continue // one side has removed the locale, and its description goes with it
		}
		if m.keeps("descriptions."+locale, func(r *layer.Row) string { return in(r).Description }) {
			next.Description = in(m.stored).Description
		}
		if next.Label != "" || next.Description != "" || in(m.file) == next {
			merged = append(merged, next)
		}
	}
	return merged
}

func (m fieldMerge) metadata() reftype.JSON {
	if _, err := canonicalObject(m.file.Metadata, limits.MetadataDepth); err != nil {
		return m.file.Metadata // the check will report it
	}
	members := map[*layer.Row]map[string]jsontext.Value{}
	for _, r := range []*layer.Row{m.stored, m.file, m.released} {
		members[r] = layer.Members(r.Metadata)
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(members[m.stored])), maps.Keys(members[m.file]))
	slices.Sort(keys)
	merged := map[string]jsontext.Value{}
	for _, key := range slices.Compact(keys) {
		source := m.file
		if m.keeps("metadata."+key, func(r *layer.Row) string { return string(members[r][key]) }) {
			source = m.stored
		}
		if value, ok := members[source][key]; ok {
			merged[key] = value
		}
	}
	return layer.ObjectOf(merged)
}

// maxEditText keeps a stored diff small, whatever the descriptions in it.
const maxEditText = 200

func fieldEdit(period *layer.Row, field, stored, file string) reftype.FieldEdit {
	return reftype.FieldEdit{Code: period.Code, ValidFrom: period.From.Time(), Field: field, Stored: cutText(stored), File: cutText(file)}
}

func cutText(text string) string {
	runes := []rune(text)
	if len(runes) <= maxEditText {
		return text
	}
	return string(runes[:maxEditText]) + "…"
}

// An editList counts edits, and holds the first.
type editList struct {
	first []reftype.FieldEdit
	count int
}

func (l *editList) add(edits []reftype.FieldEdit) {
	l.count += len(edits)
	l.first = append(l.first, edits[:min(len(edits), maxDiffChanges-len(l.first))]...)
}
