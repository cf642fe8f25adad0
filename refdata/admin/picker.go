package admin

import (
	"maps"
	"slices"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// A pickerPage is the codes that are offered under a search box.
type pickerPage struct {
	frame
	Found []refdata.Found
	// OtherLocale is the language in which the text was found, if the chosen one had no match.
	OtherLocale string
	More        string // the address of the next ones
}

const suggestions = 8

// suggestCodes answers a field that takes a code, while it is typed in.
func suggestCodes(v *visit) error {
	tenant := ""
	if v.query.Get("view") == "tenant" {
		if err := v.require(access.ReadTenantCodes); err != nil {
			return err
		}
		tenant = v.who.TenantID
	}
	page, err := v.pick(tenant, suggestions)
	if err != nil {
		return err
	}
	return v.render("suggestions", page)
}

// pick finds codes in force by a text in any of the set's languages, the chosen one first.
func (v *visit) pick(tenant string, limit int) (pickerPage, error) {
	page := pickerPage{frame: v.frame("Find a code", "/codes")}
	q := refdata.ListQuery{Options: refdata.Options{Locale: v.locale()}, Paging: v.paging()}
	q.Limit = limit
	found, err := v.findCodes(tenant, q)
	if err != nil {
		return page, err
	}
	if len(found.Items) == 0 && v.searchText() != "" {
		counts, err := v.service.CountCodes(v.ctx, *v.set)
		if err != nil {
			return page, err
		}
		for _, q.Locale = range slices.Sorted(maps.Keys(counts.Labelled)) {
			found, err = v.findCodes(tenant, q)
			if err != nil {
				return page, err
			}
			if len(found.Items) > 0 {
				page.OtherLocale = q.Locale
				break
			}
		}
	}
	page.Found = found.Items
	if found.NextCursor != "" {
		page.More = v.url(page.route(), "valueSet", v.set.Key, "q", v.searchText(), "locale", q.Locale, "cursor", found.NextCursor)
	}
	return page, nil
}

// suggestSets answers a field that takes a set's key.
func suggestSets(v *visit) error {
	sets, err := v.service.ListValueSets(v.ctx, refdata.ValueSetQuery{Paging: refdata.Paging{Limit: suggestions}, Search: v.searchText()})
	if err != nil {
		return err
	}
	page := pickerPage{frame: v.frame("Find a value set", "/value-sets"), More: sets.NextCursor}
	for _, set := range sets.Items {
		page.Found = append(page.Found, refdata.Found{ResolvedCode: refdata.ResolvedCode{Code: set.Key, Label: set.Name}})
	}
	return v.render("suggestions", page)
}
