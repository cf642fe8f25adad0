package refdata

import (
	"time"

	"github.com/acuan/acuan/patch"
)

// Declaration is a value set that a module owns, written in Go. Package
// contribution checks and syncs a program's declarations together.
type Declaration struct {
	ValueSetInput
	Module string
	Codes  []CodeInput
}

// Check returns an [Error] that lists every fault. It needs no database.
func (d Declaration) Check() error {
	_, err := d.baseline()
	return err
}

func (d Declaration) valueSet() (ValueSet, error) {
	var f faults
	set := d.ValueSetInput.valueSet(&f)
	set.OwnerModule, set.Scope = d.Module, ScopeModule
	set.derive()
	f.required("module", d.Module, maxKey)
	if n := len(d.Codes); n == 0 || n > MaxImportEntries {
		f.add("codes", "must have from 1 to %d entries, not %d", MaxImportEntries, n)
	}
	if f.count > 0 {
		// Codes are still checked, by whatever rules the set has got right.
		usable := set
		if _, err := rulesOf(set); err != nil || set.DefaultLocale == "" {
			usable = ValueSet{DefaultLocale: "en", TimeZone: "UTC"}
		}
		empty, _ := newBaseline(usable, nil)
		_, _ = makePlan(empty, ProvenanceModule, d.entries(), DuplicatesRefuse, 0, &f)
	}
	return set, f.err()
}

// entries says all there is to say of each code, so nothing stored is kept.
func (d Declaration) entries() []Entry {
	entries := make([]Entry, len(d.Codes))
	for i, c := range d.Codes {
		entries[i] = Entry{
			Code: c.Code, Parent: patch.Value(c.Parent), SortOrder: patch.Value(c.SortOrder), Metadata: patch.Value(c.Metadata),
			ValidFrom: patch.Value(c.ValidFrom), ValidTo: patch.Value(c.ValidTo), Replace: true,
		}
		for _, l := range c.Labels {
			entries[i].Labels = append(entries[i].Labels, EntryLabel{l.Locale, patch.Value(l.Label), patch.Value(l.Description)})
		}
	}
	return entries
}

// plan compares the declared codes with base, by the rules of set.
func (d Declaration) plan(base baseline, set ValueSet, now instant) (*plan, error) {
	base, err := base.with(set, nil)
	if err != nil {
		return nil, err
	}
	var f faults
	p, err := makePlan(base, ProvenanceModule, d.entries(), DuplicatesRefuse, now, &f)
	if err != nil {
		return nil, err
	}
	return p, f.err()
}

// baseline is the declaration as a first sync would store it.
func (d Declaration) baseline() (baseline, error) {
	set, err := d.valueSet()
	if err != nil {
		return noBaseline, err
	}
	w := write{now: time.Now(), version: 1}
	set.ID, set.Version, set.CreatedAt, set.UpdatedAt = newID(), w.version, w.now, w.now
	p, err := d.plan(noBaseline, set, instantOf(w.now))
	if err != nil {
		return noBaseline, err
	}
	rows := make([]row, len(p.changes))
	for i, c := range p.changes {
		rows[i] = w.stamp(c)
	}
	set.Size = len(rows)
	return newBaseline(set, rows)
}
