package listfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// codeColumn is where the row has its code, and how deep in a tree of levels or nested records it is.
func (m *mapper) codeColumn() (c *column, depth int) {
	if len(m.levels) == 0 {
		return &m.code, m.row.Depth
	}
	c, depth = &m.code, len(m.levels) // which is not mapped
	for level := range m.levels {
		candidate := &m.levels[level]
		text := candidate.read(m.row.Cell)
		if text == "" {
			continue
		}
		if depth < level && (depth >= len(m.ancestors) || m.ancestors[depth] != m.text(c)) {
			m.descend(depth, m.text(c)) // the row names the levels above its own too
		}
		c, depth = candidate, level
	}
	return c, depth
}

// descend makes code the last at its depth, or "" for a row that is left out,
// and returns the nearest code above it.
func (m *mapper) descend(depth int, code string) (parent string) {
	if !m.Nested && len(m.levels) == 0 {
		return ""
	}
	m.ancestors = append(m.ancestors, make([]string, max(0, depth-len(m.ancestors)))...)
	m.ancestors = append(m.ancestors[:depth], code)
	for _, above := range slices.Backward(m.ancestors[:depth]) {
		if above != "" && above != code {
			return above
		}
	}
	return ""
}

func (m *mapper) readParent(depth int, code string) patch.Field[string] {
	if m.parentKey.isMapped() {
		m.keys = append(m.keys, m.text(&m.parentKey))
	}
	if m.parent.isMapped() || !m.Nested && len(m.levels) == 0 {
		return m.field(&m.parent)
	}
	return valueOrNull(m.descend(depth, code))
}

// meansNoParent tells the words for a root's parent. They mean so only where no row has them as its code.
func meansNoParent(text string) bool {
	return isPlaceholder(text) || strings.Trim(text, "0") == "" ||
		slices.Contains([]string{"-1", "#", "root", "top", "false", "no parent"}, strings.ToLower(text))
}

// mayBeStored tells the words for no parent that are often codes too, which a partial file need not list.
func mayBeStored(parent string) bool { return looksLikeCode(parent) && parent != "NULL" }

// settleParents makes the parents codes, once all rows are known.
func (m *mapper) settleParents() {
	switch {
	case m.mapping.ParentByPrefix:
		m.parentsByPrefix()
		return
	case m.parentKey.isMapped(), m.guessed.Parent != "":
	case !m.parent.isMapped(), m.export, !m.hasWordForNoParent():
		return
	}
	targets := m.parentTargets()
	if targets == nil {
		return
	}
	for i := range m.entries {
		entry := &m.entries[i]
		parent, ok := entry.Parent.Get()
		code, known := targets[parent]
		switch {
		case !ok:
		case known:
			entry.Parent = patch.Value(code)
		case m.mapping.Partial && m.mapping.ParentKey == "" && mayBeStored(parent):
		case meansNoParent(parent):
			entry.Parent = patch.Null[string]()
		case m.mapping.ParentKey != "":
			m.fault(refdata.Fault{Row: entry.Row, Field: m.parent.name, Problem: fmt.Sprintf("no row has %.80q in %.80q", parent, m.parentKey.name)})
			entry.Parent = patch.Null[string]()
		}
	}
}

func (m *mapper) hasWordForNoParent() bool {
	for i := range m.entries {
		if parent, ok := m.entries[i].Parent.Get(); ok && meansNoParent(parent) {
			return true
		}
	}
	return false
}

// parentTargets maps what the parent column refers to, codes or keys, to codes.
// It returns nil if only its header suggests the column, and it refers to neither.
func (m *mapper) parentTargets() map[string]string {
	byCode := make(map[string]string, len(m.entries))
	for i := range m.entries {
		byCode[m.entries[i].Code] = m.entries[i].Code
	}
	if m.parentKey.isMapped() {
		byKey, repeated := m.codesByKey()
		saysKey := strings.HasSuffix(table.Fold(m.parent.name), "id")
		viaKey, viaCode := m.shareFound(byKey), m.shareFound(byCode)
		if m.guessed.ParentKey == "" || viaKey >= 0.5 && (viaKey > viaCode || viaKey == viaCode && saysKey) {
			for _, fault := range repeated {
				m.fault(fault)
			}
			return byKey
		}
		m.mapping.ParentKey = ""
	}
	if m.guessed.Parent == "" || m.shareFound(byCode) >= 0.5 {
		return byCode
	}
	m.note("Column %.80q is not read: most of its values are not codes of this file. To read it, map it as the parent.", m.guessed.Parent)
	m.mapping.Parent = ""
	for i := range m.entries {
		m.entries[i].Parent = patch.Field[string]{}
	}
	return nil
}

func (m *mapper) codesByKey() (byKey map[string]string, repeated []refdata.Fault) {
	byKey = make(map[string]string, len(m.keys))
	for i, key := range m.keys {
		entry := &m.entries[i]
		if other, taken := byKey[key]; taken && other != entry.Code && len(repeated) < refdata.MaxFaults {
			repeated = append(repeated, refdata.Fault{Row: entry.Row, Field: m.parentKey.name, Problem: fmt.Sprintf("%.80q is also the key of %.80q", key, other)})
		} else if key != "" {
			byKey[key] = entry.Code
		}
	}
	return byKey, repeated
}

// shareFound is the share of the parents that are among targets. It tells a
// tree, even one with mistakes, from references to another list.
func (m *mapper) shareFound(targets map[string]string) float64 {
	found, total := 0, 0
	for i := range m.entries {
		parent, _ := m.entries[i].Parent.Get()
		if _, ok := targets[parent]; ok {
			found++
			total++
		} else if !meansNoParent(parent) {
			total++
		}
	}
	if total == 0 {
		return 1
	}
	return float64(found) / float64(total)
}

// parentsByPrefix gives each code the longest other code that starts it. A code
// without one goes under a range that covers its start, as 311 does under 31-33.
func (m *mapper) parentsByPrefix() {
	codes := make(map[string]bool, len(m.entries))
	for i := range m.entries {
		codes[m.entries[i].Code] = true
	}
	ranges := rangesAmong(codes)
	for i := range m.entries {
		code := m.entries[i].Code
		parent := code[:min(len(code)-1, longestPrefix)]
		for parent != "" && !codes[parent] {
			parent = parent[:len(parent)-1]
		}
		if parent == "" {
			parent = ranges.covering(code)
		}
		m.entries[i].Parent = valueOrNull(parent)
	}
}

// longestPrefix is the bytes of the longest code that a set takes.
const longestPrefix = 1024

type codeRange struct{ code, first, last string }

type codeRanges []codeRange

// rangesAmong finds codes such as 31-33 whose ends are no codes. Where there
// are very many, the hyphen is just a part of this list's codes.
func rangesAmong(codes map[string]bool) (ranges codeRanges) {
	const most = 100
	for code := range codes {
		first, last, _ := strings.Cut(strings.Replace(code, "–", "-", 1), "-")
		if first != "" && len(first) == len(last) && first < last && shapeOf(first) == shapeOf(last) && !codes[first] && !codes[last] {
			ranges = append(ranges, codeRange{code: code, first: first, last: last})
		}
	}
	if len(ranges) > most {
		return nil
	}
	// Of two that cover a code, the inner one comes first.
	slices.SortFunc(ranges, func(a, b codeRange) int { return strings.Compare(b.first+a.last, a.first+b.last) })
	return ranges
}

func (ranges codeRanges) covering(code string) string {
	if strings.ContainsAny(code, "-–") {
		return ""
	}
	for _, r := range ranges {
		if n := len(r.first); len(code) > n && r.first <= code[:n] && code[:n] <= r.last {
			return r.code
		}
	}
	return ""
}
