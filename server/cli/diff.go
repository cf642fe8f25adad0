package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// maxListed is how many codes of each kind a diff names. --json has them all.
const maxListed = 20

func (out *printer) diff(d refdata.Diff) {
	out.codes("Created", d.ToCreate, d.Counts.Created)
	out.changes("Updated", "~", d.ToUpdate, d.Counts.Updated, d.Changes, refdata.ChangeUpdated, refdata.ChangeRestored)
	out.changes("Deprecated", "-", d.ToDeprecate, d.Counts.Deprecated, d.Changes, refdata.ChangeDeprecated)
	out.edits(overwrittenTitle, d.Overwritten, d.OverwrittenCount)
	out.edits("Kept, as the publisher has not changed them (--overwrite undoes them)", d.Kept, d.KeptCount)
	out.codes("The set differs from the file in these fields, which an import does not change", d.SetDiffers, len(d.SetDiffers))
	out.codes("Left alone, as something else made them", d.Conflicts, d.Counts.Conflicts)
	out.codes("Not replaceable, as a tenant refers to them", d.BlockedReplacements, d.Counts.Blocked)
	links := make([]string, len(d.Links))
	for i, link := range d.Links {
		links[i] = fmt.Sprintf("%s (from %s %s)", link.Target, link.ValueSet, link.Code)
	}
	out.codes("Deprecated, and linked to", links, d.LinkCount)
	out.counts(d)
}

func (out *printer) counts(d refdata.Diff) { out.line("%s", describeCounts(d)) }

func describeCounts(d refdata.Diff) string {
	text := fmt.Sprintf("%d created, %d updated, %d deprecated, %d unchanged", d.Counts.Created, d.Counts.Updated, d.Counts.Deprecated, d.Unchanged)
	if d.Counts.Conflicts > 0 {
		text += ", " + plural(d.Counts.Conflicts, "conflict")
	}
	if d.KeptCount > 0 {
		text += ", " + plural(d.KeptCount, "edit") + " kept"
	}
	if d.OverwrittenCount > 0 {
		text += ", " + plural(d.OverwrittenCount, "edit") + " overwritten"
	}
	return text
}

const overwrittenTitle = "Overwritten, though edited since the last release"

func (out *printer) edits(title string, edits []refdata.FieldEdit, total int) {
	if total == 0 {
		return
	}
	out.line("%s:", title)
	edits = edits[:min(len(edits), maxListed)]
	for _, e := range edits {
		field := e.Field
		if !e.ValidFrom.IsZero() {
			field += " from " + instant(e.ValidFrom)
		}
		out.row("  "+e.Code, field, "stored: "+cmp.Or(shorten(e.Stored), "(none)"), "file: "+cmp.Or(shorten(e.File), "(none)"))
	}
	if total > len(edits) {
		out.line("  and %d more", total-len(edits))
	}
}

func (out *printer) codes(title string, codes []string, total int) {
	if total > 0 {
		out.line("%s:\n  %s", title, enumerate(codes, total))
	}
}

// changes shows before and after, where the diff has them for this kind.
func (out *printer) changes(title, mark string, codes []string, total int, all []refdata.Change, kinds ...refdata.ChangeKind) {
	changes := slices.DeleteFunc(slices.Clone(all), func(c refdata.Change) bool {
		return !slices.Contains(kinds, c.Kind) || c.Before == nil || c.After == nil
	})
	if len(changes) == 0 {
		out.codes(title, codes, total)
		return
	}
	changes = changes[:min(len(changes), maxListed)]
	out.line("%s:", title)
	for _, c := range changes {
		what := strings.Join(differences(c.Before, c.After), "; ")
		if c.Kind == refdata.ChangeDeprecated && len(c.Before.Labels) > 0 {
			what = shorten(c.Before.Labels[0].Label)
		}
		out.row("  "+mark+" "+c.Code, what)
	}
	if total > len(changes) {
		out.line("  and %d more", total-len(changes))
	}
}

func differences(before, after *refdata.Code) (found []string) {
	was, is := fields(before), fields(after)
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if was[name] != is[name] {
			found = append(found, fmt.Sprintf("%s: %s -> %s", name, cmp.Or(shorten(was[name]), "(none)"), cmp.Or(shorten(is[name]), "(none)")))
		}
	}
	return found
}

func fields(c *refdata.Code) map[string]string {
	f := map[string]string{
		"parent": c.Parent, "sortOrder": strconv.Itoa(int(c.SortOrder)),
		"validFrom": instant(c.ValidFrom), "validTo": instant(c.ValidTo), "deprecatedAt": instant(c.DeprecatedAt),
	}
	for _, l := range c.Labels {
		f["label "+l.Locale], f["description "+l.Locale] = l.Label, l.Description
	}
	var metadata map[string]refdata.JSON
	_ = c.Metadata.Decode(&metadata) // it is an object, or nothing
	for key, value := range metadata {
		f["metadata "+key] = string(value)
	}
	return f
}

func shorten(text string) string {
	const most = 100
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}

func enumerate(items []string, total int) string {
	items = items[:min(len(items), maxListed)]
	text := strings.Join(items, ", ")
	if total > len(items) {
		text += fmt.Sprintf(" and %d more", total-len(items))
	}
	return text
}

func (out *printer) nextStep(program, arguments string, i refdata.Import) {
	switch i.Status {
	case refdata.ImportCommitted:
		out.line("Import %s is committed. To take it back: %s rollback %s", i.ID, program, arguments)
	case refdata.ImportValidated:
		flag := ""
		if i.DiffSummary.MassDeprecation {
			flag = " --allow-mass-deprecation"
			out.line("That deprecates much of the set: check that the file is whole.")
		}
		out.line("This was a dry run, and no code has changed. To apply it: %s commit %s%s", program, arguments, flag)
	default:
		out.line("Import %s is %s. %s", i.ID, i.Status, i.RejectionReason)
	}
}
