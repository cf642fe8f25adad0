package admin

import (
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
)

// The kinds of tenant code.
const (
	override  = "override"
	extension = "extension"
)

func tenantKind(c refdata.TenantCode) string {
	if c.BaseCodeID == uuid.Nil {
		return extension
	}
	return override
}

type tenantPage struct {
	frame
	filters
	Rows      []tenantRow
	Pager     pager
	Selection refdata.Selection
	// MatchesOutside says that the search also finds codes outside the selection.
	MatchesOutside bool
}

// A tenantRow is one code in the baseline and as the tenant sees it.
type tenantRow struct {
	Code     string
	Baseline *refdata.ResolvedCode // nil for an extension
	Seen     *refdata.ResolvedCode
	Own      []refdata.TenantCode
	// Differences are what an override changes besides the label.
	Differences []fieldChange
	Planned     *plannedChange
	Unselected  bool
	Overridable bool
}

// mayOverride reports whether a baseline period is open to an override, given the tenant's rows of its code.
func (v *visit) mayOverride(period uuid.UUID, own []refdata.TenantCode) bool {
	inTheWay := func(c refdata.TenantCode) bool {
		return c.BaseCodeID == period || c.BaseCodeID == uuid.Nil && c.DeprecatedAt.IsZero()
	}
	return v.set.OverridePolicy.AllowsOverride() && !slices.ContainsFunc(own, inTheWay)
}

func showTenantCodes(v *visit) error {
	if v.set == nil {
		return v.listSets("Tenant codes", "/tenant-codes", "/tenant-codes")
	}
	opts, err := v.options()
	if err != nil {
		return err
	}
	page := tenantPage{frame: v.frame("Tenant view", "/tenant-codes")}
	if v.set.Status == refdata.StatusDeprecated {
		return v.render("tenant", page)
	}
	page.Selection, err = v.service.GetSelection(v.ctx, v.who.TenantID, v.set.Key)
	if err != nil {
		return err
	}
	own, err := v.service.TenantRows(v.ctx, v.who.TenantID, v.set.Key)
	if err != nil {
		return err
	}
	var locales []string
	if !v.partial() {
		locales = own.Locales()
	}
	page.filters, err = v.filters(locales...)
	if err != nil {
		return err
	}
	codes, next, err := v.listedForTenant(own, opts)
	if err != nil {
		return err
	}
	page.Pager = v.pager(next)
	page.MatchesOutside, err = v.matchesOutside(page.Selection, opts)
	if err != nil {
		return err
	}
	for _, code := range codes {
		row, err := v.tenantRow(code, own.Of(code), page.Selection, opts)
		if err != nil {
			return err
		}
		page.Rows = append(page.Rows, row)
	}
	return v.render("tenant", page)
}

func (v *visit) tenantRow(code string, own []refdata.TenantCode, selection refdata.Selection, opts refdata.Options) (row tenantRow, err error) {
	row = tenantRow{Code: code, Own: own}
	row.Baseline, err = v.resolveIfKnown("", code, opts)
	if err != nil {
		return row, err
	}
	row.Seen, err = v.resolveIfKnown(v.who.TenantID, code, opts)
	if err != nil || row.Seen == nil {
		return row, err
	}
	if row.Baseline != nil {
		_, selected := slices.BinarySearch(selection.Codes, code)
		row.Unselected = selection.Limited && !selected && !row.Seen.ShadowsBaseline
		row.Overridable = v.mayOverride(row.Baseline.CodeID, own)
	}
	if row.Baseline != nil && row.Seen.IsTenantOverride {
		row.Differences = changesBetween(v.calendar.resolvedValues(*row.Baseline), v.calendar.resolvedValues(*row.Seen))
	}
	row.Planned, err = v.plannedChange(v.who.TenantID, *row.Seen, own)
	return row, err
}

func (v *visit) matchesOutside(selection refdata.Selection, opts refdata.Options) (bool, error) {
	if !selection.Limited || v.searchText() == "" || v.query.Get("show") != "" {
		return false, nil
	}
	found, err := v.findCodes("", refdata.ListQuery{Options: opts, Paging: refdata.Paging{Limit: min(len(selection.Codes)+1, refdata.MaxPage)}})
	return slices.ContainsFunc(found.Items, func(code refdata.Found) bool {
		_, selected := slices.BinarySearch(selection.Codes, code.Code)
		return !selected
	}), err
}

// listedForTenant is one page of the codes that the parameter show asks for.
func (v *visit) listedForTenant(own refdata.TenantRows, opts refdata.Options) (codes []string, next string, err error) {
	tenant := v.who.TenantID
	switch v.query.Get("show") {
	case "own":
		page, err := own.Search(v.searchText(), v.paging())
		for _, c := range page.Items {
			if !slices.Contains(codes, c.Code) {
				codes = append(codes, c.Code)
			}
		}
		return codes, page.NextCursor, err
	case "baseline":
		tenant = ""
	}
	page, err := v.findCodes(tenant, refdata.ListQuery{Options: opts, Paging: v.paging()})
	for _, found := range page.Items {
		codes = append(codes, found.Code)
	}
	return codes, page.NextCursor, err
}

func (v *visit) resolveIfKnown(tenant, code string, opts refdata.Options) (*refdata.ResolvedCode, error) {
	opts.IncludeDeprecated = true
	resolved, err := v.service.ResolveCode(v.ctx, tenant, v.set.Key, code, opts)
	if errors.Is(err, refdata.ErrNotFound) {
		return nil, nil
	}
	return &resolved, err
}
