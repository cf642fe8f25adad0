package admin

import (
	"strings"

	"github.com/acuan/acuan/refdata"
)

type selectionPage struct {
	*form
	Filters filters
	Picker  pickerPage
}

// useAllButton is the name of the button that lifts a selection.
const useAllButton = "_useAll"

func showSelection(v *visit) error {
	stored, err := v.service.GetSelection(v.ctx, v.who.TenantID, v.set.Key)
	if err != nil {
		return err
	}
	f := v.tenantForm("Choose the selection", "Save selection", selectionValues(stored), stored.Version)
	f.Intro = "Codes outside the selection leave this tenant's lists and fail validation. They still resolve, for old documents."
	f.blockIf(!v.set.OverridePolicy.AllowsOverride(), noOverrides)
	if stored.Limited {
		f.Other = choice{useAllButton, "Use all codes"}
	}
	f.add("", "", row(field{
		Name: "codes", Title: "Selected codes", Lines: 10, Monospace: true,
		Hint: "Tick them in the list, or paste them: one a line, or with commas between.",
	}))
	page := selectionPage{form: f.fill()}
	page.Filters, err = v.filters()
	if err != nil {
		return err
	}
	page.Picker, err = v.pick("", 2*pageSize)
	if err != nil {
		return err
	}
	return v.render("selection", page)
}

func saveSelection(v *visit) (string, error) {
	useAll := v.r.PostForm.Has(useAllButton)
	if !useAll && !v.input.anyEdited() {
		return v.tenantListURL(unchanged), nil
	}
	codes, err := v.splitCodes(v.who.TenantID, v.set.Key, v.input.text("codes"))
	if err != nil {
		return "", err
	}
	var now refdata.Selection
	if useAll || len(codes) == 0 {
		now, err = v.unlessStale().ClearSelection(v.ctx, v.actor(), v.set.Key)
	} else {
		now, err = v.unlessStale().SelectCodes(v.ctx, v.actor(), v.set.Key, codes)
	}
	return v.tenantListURL(v.savedIfNew(now.Version)), err
}

// splitCodes reads codes as people paste them. A code may hold a comma or a space,
// so a text is split further only while it is no code of the set.
func (v *visit) splitCodes(tenant, valueSet, text string) ([]string, error) {
	pieces := splitAt(text, "\n")
	for _, separators := range []string{"\t;,", " "} {
		var finer []string
		for _, piece := range pieces {
			parts := splitAt(piece, separators)
			if len(parts) == 1 && parts[0] == piece {
				finer = append(finer, piece)
				continue
			}
			verdict, err := v.service.Validate(v.ctx, tenant, refdata.Check{ValueSet: valueSet, Code: piece})
			if err != nil {
				return nil, err
			}
			if verdict.Reason != refdata.ReasonUnknownCode {
				parts = []string{piece}
			}
			finer = append(finer, parts...)
		}
		pieces = finer
	}
	return pieces, nil
}

// splitAt returns the trimmed pieces that are not blank.
func splitAt(text, separators string) []string {
	var pieces []string
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if piece := strings.TrimSpace(piece); piece != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}
