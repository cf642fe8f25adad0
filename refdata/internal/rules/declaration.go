package rules

import (
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Declaration is a value set that a module owns. Its public form is in package resolve.
type Declaration struct {
	reftype.ValueSetInput
	Module string
	Codes  []reftype.CodeInput
}

// ValueSet checks the set's own fields, and applies their defaults.
func (d Declaration) ValueSet() (reftype.ValueSet, error) {
	var f refuse.Faults
	set := NewValueSet(d.ValueSetInput, &f)
	set.OwnerModule = d.Module
	set.Scope = reftype.ScopeModule
	layer.DeriveStatus(&set)
	f.Required("module", d.Module, limits.Key)
	checkEntryCount(len(d.Codes), &f)
	if f.Count > 0 {
		// Codes are still checked, by whatever rules the set has got right.
		usable := set
		if _, err := rulesOf(set); err != nil || set.DefaultLocale == "" {
			usable = reftype.ValueSet{DefaultLocale: "en", TimeZone: "UTC"}
		}
		empty, _ := layer.NewBaseline(usable, nil)
		_, _ = d.list().planBaseline(empty, 0, &f)
	}
	return set, f.Err()
}

// list says all there is to say of each code, so nothing stored is kept.
func (d Declaration) list() wantedList {
	entries := make([]reftype.Entry, len(d.Codes))
	for i, c := range d.Codes {
		entries[i] = reftype.Entry{
			Code: c.Code, Parent: patch.Value(c.Parent), SortOrder: patch.Value(c.SortOrder), Metadata: patch.Value(c.Metadata),
			ValidFrom: patch.Value(c.ValidFrom), ValidTo: patch.Value(c.ValidTo), Heading: patch.Value(c.Heading), Replace: true,
		}
		for _, l := range c.Labels {
			label := reftype.EntryLabel{Locale: l.Locale, Label: patch.Value(l.Label), Description: patch.Value(l.Description)}
			entries[i].Labels = append(entries[i].Labels, label)
		}
	}
	return wantedList{List: List{Codes: entries, Duplicates: reftype.DuplicatesRefuse}, owner: reftype.ProvenanceModule}
}

// Plan compares the declared codes with base, by the rules of set.
func (d Declaration) Plan(base layer.Baseline, set reftype.ValueSet, now layer.Instant) (*Plan, error) {
	base, err := base.With(set, nil)
	if err != nil {
		return nil, err
	}
	var f refuse.Faults
	p, err := d.list().planBaseline(base, now, &f)
	if err != nil {
		return nil, err
	}
	return p, f.Err()
}

// Baseline is the declaration as a first sync would store it, at the beginning of time.
func (d Declaration) Baseline() (layer.Baseline, error) {
	set, err := d.ValueSet()
	if err != nil {
		return layer.NoBaseline, err
	}
	set.ID = layer.NewID()
	set.Version = 1
	now := layer.Earliest
	p, err := d.Plan(layer.NoBaseline, set, now)
	if err != nil {
		return layer.NoBaseline, err
	}
	rows := make([]layer.Row, len(p.Changes))
	for i, c := range p.Changes {
		rows[i] = c.RowAt(set.Version, now)
	}
	set.Size = len(rows)
	return layer.NewBaseline(set, rows)
}
