package rules

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/locales"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// candidate is an entry with its place in the list and its own window, in
// which a date that it leaves out is open.
type candidate struct {
	*reftype.Entry
	line     int
	from, to layer.Instant
}

// candidates sorts the entries by code, then time, then place.
func (r *codeRules) candidates(entries []reftype.Entry) []candidate {
	all := make([]candidate, len(entries))
	for i := range entries {
		e := &entries[i]
		from, _ := e.ValidFrom.Get()
		to, _ := e.ValidTo.Get()
		all[i] = candidate{Entry: e, line: cmp.Or(e.Row, i+1), from: layer.StartOf(from, r.zone), to: layer.EndOf(to, r.zone)}
	}
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(strings.Compare(a.Code, b.Code), cmp.Compare(a.from, b.from), cmp.Compare(a.line, b.line))
	})
	return all
}

// byCode yields the candidates of each code in turn.
func byCode(sorted []candidate) iter.Seq[[]candidate] {
	return func(yield func([]candidate) bool) {
		for rest := sorted; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Code == rest[0].Code {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// collapse makes the entries of one code into one for each period.
func (r *codeRules) collapse(group []candidate, rule reftype.Duplicates, f *refuse.Faults) []candidate {
	if len(group) == 1 {
		return group
	}
	var kept []candidate
	for _, c := range group {
		f.Row = c.line
		if c.to <= c.from {
			checkWindow(c.from, c.to, f)
			continue
		}
		if len(kept) == 0 || c.from >= kept[len(kept)-1].to {
			kept = append(kept, c)
			continue
		}
		last := &kept[len(kept)-1]
		switch {
		case rule != reftype.DuplicatesMerge && !r.agree(last.Entry, c.Entry):
			f.Add("code", "%q is also in row %d, which covers the same time but says otherwise; "+
				"mend one of them, or have duplicates merged", c.Code, last.line)
		case c.to > last.to:
			merged := *c.Entry
			merged.ValidFrom = last.ValidFrom
			*last = candidate{Entry: &merged, line: c.line, from: last.from, to: c.to}
		}
	}
	if len(kept) > limits.Periods {
		f.Add("code", "%q has more than %d periods", group[0].Code, limits.Periods)
		return nil
	}
	return kept
}

// agree reports whether two entries make the same new code.
func (r *codeRules) agree(a, b *reftype.Entry) bool {
	rowOf := func(e *reftype.Entry) *layer.Row {
		var ignored refuse.Faults
		row := r.lay(e, nil, nil, 0, &ignored)
		r.collectFaults(&row, nil, &ignored)
		return &row
	}
	return layer.Differences(rowOf(a), rowOf(b)) == 0 && a.Replace == b.Replace
}

// lay returns the unchecked row that an entry makes of stored, which is nil for
// a new one. Its labels use the memory of scratch.
func (r *codeRules) lay(e *reftype.Entry, stored *layer.Row, scratch []reftype.Label, now layer.Instant, f *refuse.Faults) layer.Row {
	next := layer.BlankRow(e.Code)
	if stored != nil {
		next = *stored
		r.canonical = stored.Metadata
	}
	if e.Replace {
		r.assign(&next, reftype.CodeInput{Metadata: layer.EmptyObject})
	}
	next.Labels = applyLabels(append(scratch[:0], next.Labels...), e.Labels, f)
	next.Parent = either(e.Parent, next.Parent)
	next.SortOrder = either(e.SortOrder, next.SortOrder)
	next.Heading = either(e.Heading, next.Heading)
	if !e.ValidFrom.IsAbsent() {
		next.From = layer.StartOf(either(e.ValidFrom, reftype.Date{}), r.zone)
	}
	if !e.ValidTo.IsAbsent() {
		next.To = layer.EndOf(either(e.ValidTo, reftype.Date{}), r.zone)
	}
	if e.Replace {
		next.Metadata = either(e.Metadata, next.Metadata)
	} else if !e.Metadata.IsAbsent() {
		next.Metadata = r.applyMetadata(next.Metadata, either(e.Metadata, ""))
	}
	if stored == nil && !e.DeprecatedAt.IsZero() {
		now = min(now, layer.StartOf(e.DeprecatedAt, r.zone))
	}
	layDeprecation(e, &next, now)
	if e.Provenance != "" && e.Provenance != reftype.ProvenanceManual && e.Provenance != reftype.ProvenanceImport {
		f.Add("provenance", "must be %s or %s", reftype.ProvenanceManual, reftype.ProvenanceImport)
	}
	return next
}

// successorToFind stands for the id of a successor that is so far known by its code.
var successorToFind = uuid.Max

func layDeprecation(e *reftype.Entry, next *layer.Row, at layer.Instant) {
	if !e.Deprecated {
		next.Restore()
		return
	}
	if !next.IsDeprecated() {
		next.Deprecated = at
	}
	successor := either(e.SupersededBy, next.SuccessorCode)
	if successor == next.SuccessorCode {
		return
	}
	next.SuccessorCode = successor
	next.Successor = successorToFind
	if successor == "" {
		next.Successor = uuid.Nil
	}
}

// either gives kept for an absent field, and the zero value for a null one.
func either[T any](field patch.Field[T], kept T) T {
	if field.IsAbsent() {
		return kept
	}
	value, _ := field.Get()
	return value
}

func applyLabels(labels []reftype.Label, changes []reftype.EntryLabel, f *refuse.Faults) []reftype.Label {
	if len(changes) > limits.Locales {
		f.Add("labels", "must be at most %d", limits.Locales)
		return labels
	}
	seen := make([]string, 0, 32)
	for _, change := range changes {
		locale, err := locales.Canonical(change.Locale)
		if err != nil {
			f.Add("labels", "the locale %v", err)
			continue
		}
		if slices.Contains(seen, locale) {
			f.Add("labels", "the locale %q is given twice", locale)
		}
		seen = append(seen, locale)
		i := slices.IndexFunc(labels, func(l reftype.Label) bool { return l.Locale == locale })
		if i < 0 {
			i = len(labels)
			labels = append(labels, reftype.Label{Locale: locale})
		}
		label := &labels[i]
		label.Label = either(change.Label, label.Label)
		label.Description = either(change.Description, label.Description)
		_, named := change.Label.Get()
		description, _ := change.Description.Get()
		if !named && label.Label == "" && refuse.Blank(description) {
			labels = slices.Delete(labels, i, i+1)
		}
	}
	return labels
}

// applyMetadata lays changes over stored by key. A null member clears its key,
// unless it is what the key holds: an export must load back unchanged.
func (r *codeRules) applyMetadata(stored, changes reftype.JSON) reftype.JSON {
	if changes == "" || changes == stored {
		return changes
	}
	checked, err := r.canonicalMetadata(changes)
	if err != nil {
		return changes // the rules will report it
	}
	if stored == layer.EmptyObject && !strings.Contains(string(checked), "null") {
		return checked // there is nothing to merge
	}
	members := layer.Members(stored)
	for key, value := range layer.Members(checked) {
		if value.Kind() != 'n' {
			members[key] = value
		} else if members[key].Kind() != 'n' {
			delete(members, key)
		}
	}
	return layer.ObjectOf(members)
}
