package refdata

import (
	"cmp"
	"slices"
	"strings"

	"github.com/acuan/acuan/patch"
)

// candidate is an entry with its place in the list and its own window, in
// which a date that it leaves out is open.
type candidate struct {
	*Entry
	line     int
	from, to instant
}

// candidates sorts the entries by code, then time, then place.
func (r *rules) candidates(entries []Entry) []candidate {
	all := make([]candidate, len(entries))
	for i := range entries {
		e := &entries[i]
		from, _ := e.ValidFrom.Get()
		to, _ := e.ValidTo.Get()
		all[i] = candidate{e, cmp.Or(e.Row, i+1), from.start(r.zone), to.end(r.zone)}
	}
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(strings.Compare(a.Code, b.Code), cmp.Compare(a.from, b.from), cmp.Compare(a.line, b.line))
	})
	return all
}

// collapse makes the entries of one code into one for each period.
func (r *rules) collapse(group []candidate, rule Duplicates, f *faults) []candidate {
	if len(group) == 1 {
		return group
	}
	var kept []candidate
	for _, c := range group {
		f.row = c.line
		if c.to <= c.from {
			checkWindow(c.from, c.to, f)
			continue
		}
		if len(kept) == 0 || c.from >= kept[len(kept)-1].to {
			kept = append(kept, c)
			continue
		}
		switch last := &kept[len(kept)-1]; {
		case rule != DuplicatesMerge && !r.agree(last.Entry, c.Entry):
			f.add("code", "%q is also in row %d, which covers the same time but says otherwise; "+
				"mend one of them, or have duplicates merged", c.Code, last.line)
		case c.to > last.to:
			merged := *c.Entry
			merged.ValidFrom = last.ValidFrom
			*last = candidate{&merged, c.line, last.from, c.to}
		}
	}
	if len(kept) > maxPeriods {
		f.add("code", "%q has more than %d periods", group[0].Code, maxPeriods)
		return nil
	}
	return kept
}

func (r *rules) agree(a, b *Entry) bool {
	var found faults
	x, y := r.apply(a, nil, nil, 0, &found), r.apply(b, nil, nil, 0, &found)
	return differences(&x, &y) == 0 && a.Replace == b.Replace
}

// apply returns the checked row that an entry makes of stored, which is nil for
// a new one. Its labels use the memory of scratch.
func (r *rules) apply(e *Entry, stored *row, scratch []Label, now instant, f *faults) row {
	next := blankRow(e.Code)
	if stored != nil {
		if next = *stored; e.Replace {
			r.assign(&next, CodeInput{Metadata: emptyObject})
		}
	}
	next.labels = applyLabels(append(scratch[:0], next.labels...), e.Labels, f)
	next.parent = either(e.Parent, next.parent)
	next.sortOrder = either(e.SortOrder, next.sortOrder)
	if from, _ := e.ValidFrom.Get(); !e.ValidFrom.IsAbsent() {
		next.from = from.start(r.zone)
	}
	if to, _ := e.ValidTo.Get(); !e.ValidTo.IsAbsent() {
		next.to = to.end(r.zone)
	}
	if metadata, _ := e.Metadata.Get(); !e.Metadata.IsAbsent() {
		if e.Replace {
			next.metadata = metadata
		} else {
			next.metadata = applyMetadata(next.metadata, metadata)
		}
	}
	if !e.Deprecated {
		next.restore()
	} else if !next.isDeprecated() {
		next.deprecated = now
	}
	r.check(&next, nil, f)
	return next
}

// either gives kept for an absent field, and the zero value for a null one.
func either[T any](field patch.Field[T], kept T) T {
	if field.IsAbsent() {
		return kept
	}
	value, _ := field.Get()
	return value
}

func applyLabels(labels []Label, changes []EntryLabel, f *faults) []Label {
	if len(changes) > maxLocales {
		f.add("labels", "must be at most %d", maxLocales)
		return labels
	}
	seen := make([]string, 0, 32)
	for _, change := range changes {
		locale, err := CanonicalLocale(change.Locale)
		if err != nil {
			f.add("labels", "the locale %v", err)
			continue
		}
		if slices.Contains(seen, locale) {
			f.add("labels", "the locale %q is given twice", locale)
		}
		seen = append(seen, locale)
		label := Label{Locale: locale}
		if i := slices.IndexFunc(labels, func(l Label) bool { return l.Locale == locale }); i >= 0 {
			label = labels[i]
			labels = slices.Delete(labels, i, i+1)
		}
		label.Label = either(change.Label, label.Label)
		label.Description = either(change.Description, label.Description)
		_, named := change.Label.Get()
		if description, _ := change.Description.Get(); named || label.Label != "" || !blank(description) {
			labels = append(labels, label)
		}
	}
	return labels
}

// applyMetadata lays changes over stored by key. A null member clears its key,
// unless it is what the key holds: an export must load back unchanged.
func applyMetadata(stored, changes JSON) JSON {
	if changes == "" || changes == stored {
		return changes
	}
	checked, err := canonicalObject(changes, maxMetadataDepth)
	if err != nil || stored == emptyObject && !strings.Contains(string(checked), "null") {
		return changes // the rules will report it, or there is nothing to merge
	}
	members := stored.members()
	for key, value := range checked.members() {
		if value.Kind() != 'n' {
			members[key] = value
		} else if members[key].Kind() != 'n' {
			delete(members, key)
		}
	}
	return objectOf(members)
}
