package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// A linkGroup is the codes of another set that one link joins a code to.
type linkGroup struct {
	Attribute string
	Set       string
	Inward    bool // they link to the code, not it to them
	Codes     []refdata.ResolvedCode
	More      bool
}

// shownLinks bounds the codes of one set that a code's page lists as linking to it.
const shownLinks = 20

// linksOf follows a code's links in both directions, as the visitor's tenant sees them.
func (v *visit) linksOf(code string) (groups []linkGroup, err error) {
	opts := refdata.Options{Locale: v.place.query.Get("locale"), IncludeDeprecated: true}
	for attribute, target := range v.set.Links.All() {
		found, err := v.service.Translate(v.ctx, v.who.TenantID, v.set.Key, refdata.TranslateQuery{Options: opts, Link: attribute, Code: code})
		if errors.Is(err, refdata.ErrNotFound) {
			continue // in a deprecated set nothing resolves
		}
		if err != nil {
			return nil, err
		}
		groups = append(groups, linkGroup{Attribute: attribute, Set: target, Codes: found.Codes})
	}
	linking, err := v.service.SetsLinkingTo(v.ctx, v.set.Key)
	if err != nil {
		return nil, err
	}
	for _, set := range linking {
		for attribute, target := range set.Links.All() {
			if target != v.set.Key {
				continue
			}
			q := refdata.ListQuery{Options: opts, Paging: refdata.Paging{Limit: shownLinks}, Where: refdata.Where{attribute: code}}
			found, err := v.service.List(v.ctx, v.who.TenantID, set.Key, q)
			if err != nil {
				return nil, err
			}
			groups = append(groups, linkGroup{Attribute: attribute, Set: set.Key, Inward: true, Codes: found.Items, More: found.NextCursor != ""})
		}
	}
	return groups, nil
}

// where is the list's filter by an attribute. An empty value finds the codes without it.
func (v *visit) where() refdata.Where {
	attribute := v.query.Get("attribute")
	if attribute == "" {
		return nil
	}
	return refdata.Where{attribute: strings.TrimSpace(v.query.Get("value"))}
}

// attributeNames are those to filter by: the set's links and schema, and what its first codes have.
func (v *visit) attributeNames() ([]string, error) {
	first, err := v.service.List(v.ctx, v.who.TenantID, v.set.Key, refdata.ListQuery{Paging: refdata.Paging{Limit: suggestions}})
	names := members{v.query.Get("attribute"): nil}
	for _, code := range first.Items {
		_ = json.Unmarshal([]byte(code.Metadata), &names) // the Service has checked it
	}
	for _, a := range attributesOf(*v.set) {
		names[a.key] = nil
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names)), err
}

// addLinks adds a field for each of the set's links, and a row for a further one.
func (f *form) addLinks() {
	target := field{Monospace: true, Suggest: f.v.url("/value-sets/suggest")}
	var rows [][]field
	for _, name := range slices.Sorted(maps.Keys(f.shown)) {
		if kind, attribute := splitField(name); kind == linkField {
			target.Name = name
			target.Title = "“" + attribute + "” holds codes of"
			rows = append(rows, row(target))
		}
	}
	target.Name = "links"
	target.Title = "Holds codes of the set"
	rows = append(rows, row(field{Name: "newLink", Title: "A new link: its key in the metadata", Placeholder: "district", Monospace: true}, target))
	f.add("Links", "A link is a key of the metadata that holds codes of another set. To drop one, clear its set.", rows...)
}

// links reads the links of a set's form, and reports whether any was edited.
func (in *input) links() (targets map[string]string, edited bool) {
	targets = map[string]string{}
	for name := range in.now {
		if kind, attribute := splitField(name); kind == linkField {
			targets[attribute] = in.trimmed(name)
			edited = edited || in.edited(name)
		}
	}
	switch added := in.trimmed("links"); {
	case added != "":
		targets[cmp.Or(in.trimmed("newLink"), added)] = added
		edited = true
	case in.trimmed("newLink") != "":
		in.fault("links", "choose the set that it leads to")
	}
	maps.DeleteFunc(targets, func(_, target string) bool { return target == "" })
	return targets, edited
}

func (in *input) linksPatch() patch.Field[refdata.Links] {
	if targets, edited := in.links(); edited {
		return patch.Value(refdata.NewLinks(targets))
	}
	return patch.Field[refdata.Links]{}
}
