package rules

import (
	"cmp"
	"slices"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// canStoreFile also rules out an escaped NUL: PostgreSQL would keep it, and then fail
// on each look for the set's last mapping.
func canStoreFile(file *reftype.SourceFile) bool {
	text, err := wire.Marshal(file)
	return err == nil && checkTokens(text, maxSchemaDepth) == nil
}

// blameColumns names columns in place of fields, and adds the reader's own faults.
func blameColumns(file *reftype.SourceFile, f *refuse.Faults) {
	for i := range f.List {
		f.List[i].Field = cmp.Or(file.Columns[f.List[i].Field], f.List[i].Field)
	}
	for _, advice := range file.Advice {
		var first *reftype.Fault
		for i, fault := range f.List {
			if fault.Field == advice.Field && (first == nil || fault.Row < first.Row) {
				first = &f.List[i]
			}
		}
		if first != nil {
			first.Problem += ". " + advice.Problem
			first.Fix = advice.Fix
		}
	}
	f.Count += len(file.Faults)
	f.List = append(slices.Clone(file.Faults), f.List...)
	f.List = f.List[:min(len(f.List), reftype.MaxFaults)]
}

// CheckImport refuses an import that is wrong as a whole, before its entries are read.
func CheckImport(in reftype.ImportInput, set reftype.ValueSet) error {
	var f refuse.Faults
	f.Text("sourceProvenance", in.SourceProvenance, limits.Reason)
	if in.Duplicates != "" && in.Duplicates != reftype.DuplicatesRefuse && in.Duplicates != reftype.DuplicatesMerge {
		f.Add("duplicates", "must be %s or %s", reftype.DuplicatesRefuse, reftype.DuplicatesMerge)
	}
	// A file whose rows are all faulty has no entries, and its faults say why.
	if len(in.Codes) > 0 || in.File == nil || len(in.File.Faults) == 0 {
		checkEntryCount(len(in.Codes), &f)
	}
	if in.File != nil && !canStoreFile(in.File) {
		f.Add("file", "its name, notes and mapping must be valid UTF-8 without NUL characters")
	}
	return cmp.Or(f.Err(), AcceptsCodes(set))
}

func checkEntryCount(n int, f *refuse.Faults) {
	if n == 0 || n > reftype.MaxImportEntries {
		f.Add("codes", "must have from 1 to %d entries, not %d", reftype.MaxImportEntries, n)
	}
}

// PlanImport returns what a list changes in a layer, or all of its faults by row.
func PlanImport(in reftype.ImportInput, layers Layers, history History, now layer.Instant) (*Plan, error) {
	var f refuse.Faults
	list := wantedList{List: ListOf(in), owner: reftype.ProvenanceImport, history: history}
	var p *Plan
	var err error
	if layers.Own == nil {
		p, err = list.planBaseline(layers.Base, now, &f)
	} else {
		p, err = list.planTenant(layers, now, &f)
	}
	if in.File != nil {
		blameColumns(in.File, &f)
	}
	return p, cmp.Or(err, f.Err())
}
