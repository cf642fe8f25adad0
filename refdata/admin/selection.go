package admin

import (
	"strings"

	"github.com/acuan/acuan/refdata"
)

type selectionPage struct {
	*form
	Found []refdata.Found
	More  bool
}

func showSelection(v *visit) error {
	stored, err := v.service.GetSelection(v.ctx, v.who.TenantID, v.set.Key)
	if err != nil {
		return err
	}
	found, err := v.findCodes("", refdata.ListQuery{Paging: refdata.Paging{Limit: 2 * pageSize}})
	if err != nil {
		return err
	}
	f := v.tenantForm("Choose the selection", "Save selection", selectionValues(stored), stored.Version)
	f.Intro = "Codes outside the selection leave this tenant's lists and fail validation. They still resolve, for old documents."
	f.add("", "", row(field{
		Name: "codes", Title: "Selected codes", Lines: 10, Monospace: true,
		Hint: "One a line: tick them in the list, or paste a column. Empty: every code is used.",
	}))
	return v.render("selection", selectionPage{f.fill(), found.Items, found.NextCursor != ""})
}

func saveSelection(v *visit) (next string, err error) {
	if !v.input.anyEdited() {
		return v.setURL("/tenant-codes", doneParameter, unchanged), nil
	}
	var codes []string
	for line := range strings.Lines(v.input.text("codes")) {
		if code := strings.TrimSpace(line); code != "" {
			codes = append(codes, code)
		}
	}
	if len(codes) == 0 {
		_, err = v.unlessStale().ClearSelection(v.ctx, v.actor(), v.set.Key)
	} else {
		_, err = v.unlessStale().SelectCodes(v.ctx, v.actor(), v.set.Key, codes)
	}
	return v.setURL("/tenant-codes", doneParameter, saved), err
}
