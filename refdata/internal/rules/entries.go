package rules

import (
	"cmp"
	"slices"
	"strings"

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
		all[i] = candidate{e, cmp.Or(e.Row, i+1), layer.StartOf(from, r.zone), layer.EndOf(to, r.zone)}
	}
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(strings.Compare(a.Code, b.Code), cmp.Compare(a.from, b.from), cmp.Compare(a.line, b.line))
	})
	return all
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
		switch last := &kept[len(kept)-1]; {
		case rule != reftype.DuplicatesMerge && !r.agree(last.Entry, c.Entry):
			f.Add("code", "%q is also in row %d, which covers the same time but says otherwise; "+
				"mend one of them, or have duplicates merged", c.Code, last.line)
		case c.to > last.to:
			merged := *c.Entry
			merged.ValidFrom = last.ValidFrom
			*last = candidate{&merged, c.line, last.from, c.to}
		}
	}
	if len(kept) > limits.Periods {
		f.Add("code", "%q has more than %d periods", group[0].Code, limits.Periods)
		return nil
	}
	return kept
}

func (r *codeRules) agree(a, b *reftype.Entry) bool {
	var found refuse.Faults
	x, y := r.apply(a, nil, nil, 0, &found), r.apply(b, nil, nil, 0, &found)
	return layer.Differences(&x, &y) == 0 && a.Replace == b.Replace
}

// apply returns the checked row that an entry makes of stored, which is nil for
// a new one. Its labels use the memory of scratch.
func (r *codeRules) apply(e *reftype.Entry, stored *layer.Row, scratch []reftype.Label, now layer.Instant, f *refuse.Faults) layer.Row {
	next := layer.BlankRow(e.Code)
	if stored != nil {
		if next = *stored; e.Replace {
			r.assign(&next, reftype.CodeInput{Metadata: layer.EmptyObject})
		}
	}
	next.Labels = applyLabels(append(scratch[:0], next.Labels...), e.Labels, f)
	next.Parent = either(e.Parent, next.Parent)
	next.SortOrder = either(e.SortOrder, next.SortOrder)
	next.Heading = either(e.Heading, next.Heading)
	if from, _ := e.ValidFrom.Get(); !e.ValidFrom.IsAbsent() {
		next.From = layer.StartOf(from, r.zone)
	}
	if to, _ := e.ValidTo.Get(); !e.ValidTo.IsAbsent() {
		next.To = layer.EndOf(to, r.zone)
	}
	if metadata, _ := e.Metadata.Get(); !e.Metadata.IsAbsent() {
		if e.Replace {
			next.Metadata = metadata
		} else {
			next.Metadata = applyMetadata(next.Metadata, metadata)
		}
	}
	if !e.Deprecated {
		next.Restore()
	} else if !next.IsDeprecated() {
		next.Deprecated = now
	}
	r.collectFaults(&next, nil, f)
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
		label := reftype.Label{Locale: locale}
		if i := slices.IndexFunc(labels, func(l reftype.Label) bool { return l.Locale == locale }); i >= 0 {
			label = labels[i]
			labels = slices.Delete(labels, i, i+1)
		}
		label.Label = either(change.Label, label.Label)
		label.Description = either(change.Description, label.Description)
		_, named := change.Label.Get()
		if description, _ := change.Description.Get(); named || label.Label != "" || !refuse.Blank(description) {
			labels = append(labels, label)
		}
	}
	return labels
}

// applyMetadata lays changes over stored by key. A null member clears its key,
// unless it is what the key holds: an export must load back unchanged.
func applyMetadata(stored, changes reftype.JSON) reftype.JSON {
	if changes == "" || changes == stored {
		return changes
	}
	checked, err := canonicalObject(changes, limits.MetadataDepth)
	if err != nil || stored == layer.EmptyObject && !strings.Contains(string(checked), "null") {
		return changes // the rules will report it, or there is nothing to merge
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
