package admin

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/acuan/acuan/refdata"
)

type codesPage struct {
	frame
	filters
	Rows  []codeRow
	Pager pager
	// Tree says that some rows can be opened.
	Tree bool
	// Depth is above 0 for the rows that htmx puts under an opened one.
	Depth  int
	Trail  []refdata.ResolvedCode // from the root to the parent whose children are listed
	Schema string
}

type codeRow struct {
	refdata.Found
	Children string // the address of its children, if it has any
	Planned  *plannedChange
}

// filters is the choice of locale above a list.
type filters struct {
	Locale     string
	Locales    []coverage
	Attributes []string
}

// coverage is how many of the baseline's codes have a label in one locale.
type coverage struct {
	Locale       string
	Count, Total int
}

func (c coverage) Percent() int { return 100 * c.Count / max(c.Total, 1) }

// filters offers the baseline's locales and further ones, the default first.
func (v *visit) filters(further ...string) (filters, error) {
	f := filters{Locale: cmp.Or(v.query.Get("locale"), v.set.DefaultLocale)}
	if v.partial() {
		return f, nil
	}
	counts, err := v.service.CountCodes(v.ctx, *v.set)
	if err != nil {
		return f, err
	}
	locales := slices.AppendSeq(append(further, f.Locale), maps.Keys(counts.Labelled))
	for _, locale := range defaultFirst(v.set.DefaultLocale, locales) {
		f.Locales = append(f.Locales, coverage{Locale: locale, Count: counts.Labelled[locale], Total: counts.Codes})
	}
	f.Attributes, err = v.attributeNames()
	return f, err
}

// defaultFirst sorts locales behind the default one, and drops repeats.
func defaultFirst(defaultLocale string, locales []string) []string {
	slices.Sort(locales)
	others := slices.DeleteFunc(slices.Compact(locales), func(locale string) bool { return locale == defaultLocale })
	return append([]string{defaultLocale}, others...)
}

// findCodes lists what q asks for or, if text has been typed, searches for that.
func (v *visit) findCodes(tenant string, q refdata.ListQuery) (refdata.Page[refdata.Found], error) {
	q.Where = v.where()
	if text := v.searchText(); text != "" {
		return v.service.Search(v.ctx, tenant, v.set.Key, refdata.SearchQuery{Options: q.Options, Paging: q.Paging, Text: text, Where: q.Where})
	}
	page, err := v.service.List(v.ctx, tenant, v.set.Key, q)
	found := refdata.Page[refdata.Found]{NextCursor: page.NextCursor}
	for _, code := range page.Items {
		found.Items = append(found.Items, refdata.Found{ResolvedCode: code})
	}
	return found, err
}

const maxDepth = 100

func showCodes(v *visit) error {
	opts, err := v.options()
	if err != nil {
		return err
	}
	page := codesPage{frame: v.frame("Codes", "/codes"), Schema: indented(v.set.ValidationSchema)}
	page.filters, err = v.filters()
	if err != nil {
		return err
	}
	if depth, _ := strconv.Atoi(v.query.Get("depth")); v.partial() {
		page.Depth = min(max(depth, 0), maxDepth)
	}

	// Without the codes that are not in force a tree would lose the branches under them.
	q := refdata.ListQuery{Options: opts, Paging: v.paging()}
	asTree := opts.IncludeDeprecated && v.searchText() == "" && v.where() == nil
	if asTree {
		q.Parent = v.query.Get("parent")
		q.Roots = q.Parent == ""
	}
	found, err := v.findCodes("", q)
	if err != nil {
		return err
	}
	if q.Parent != "" && page.Depth == 0 {
		page.Trail, err = v.trail(q.Parent, opts)
		if err != nil {
			return err
		}
	}
	page.Pager = v.pager(found.NextCursor)
	for _, code := range found.Items {
		row := codeRow{Found: code}
		row.Planned, err = v.plannedChange("", code.ResolvedCode, nil)
		if err != nil {
			return err
		}
		if asTree {
			row.Children, err = v.childrenURL(code.Code, opts)
			if err != nil {
				return err
			}
		}
		page.Rows = append(page.Rows, row)
		page.Tree = page.Tree || row.Children != "" || page.Depth > 0
	}
	return v.render("codes", page)
}

func (v *visit) childrenURL(code string, opts refdata.Options) (string, error) {
	children, err := v.service.List(v.ctx, "", v.set.Key, refdata.ListQuery{Options: opts, Paging: refdata.Paging{Limit: 1}, Parent: code})
	if len(children.Items) == 0 {
		return "", err
	}
	return v.setURL("/codes", "parent", code, "locale", opts.Locale, "asOf", v.query.Get("asOf")), nil
}

// trail is a baseline code after its ancestors, the root first. In a deprecated set nothing resolves.
func (v *visit) trail(code string, opts refdata.Options) ([]refdata.ResolvedCode, error) {
	if v.set.Status == refdata.StatusDeprecated {
		return nil, nil
	}
	last, err := v.service.ResolveCode(v.ctx, "", v.set.Key, code, opts)
	if err != nil {
		return nil, err
	}
	trail, err := v.service.Ancestors(v.ctx, "", v.set.Key, code, opts)
	slices.Reverse(trail)
	return append(trail, last), err
}

// Deeper is the depth of the rows under one of this page's.
func (p codesPage) Deeper() int { return p.Depth + 1 }
