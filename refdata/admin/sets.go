package admin

import (
	"github.com/acuan/acuan/refdata"
)

type setsPage struct {
	frame
	Opens string // the route to which a set's name leads
	Sets  []refdata.ValueSet
	Total int // on all pages
	Pager pager
}

func showSets(v *visit) error { return v.listSets("Value sets", "/value-sets", "/codes") }

func (v *visit) listSets(title, tab, opens string) error {
	v.set = nil
	q := refdata.ValueSetQuery{Paging: v.paging(), Search: v.searchText()}
	sets, err := v.service.ListValueSets(v.ctx, q)
	if err != nil {
		return err
	}
	page := setsPage{frame: v.frame(title, tab), Opens: opens, Sets: sets.Items, Pager: v.pager(sets.NextCursor)}
	page.Total, err = v.service.CountValueSets(v.ctx, q)
	if err != nil {
		return err
	}
	return v.render("sets", page)
}

var (
	nameField           = field{Name: "name", Title: "Name", Required: true}
	setDescriptionField = field{Name: "description", Title: "Description", Lines: 2}
	policyField         = field{Name: "overridePolicy", Title: "Tenants may", Hint: "What a tenant changes, only that tenant sees.", Choices: policyChoices()}
	schemaField         = field{
		Name: "validationSchema", Title: "Metadata schema", Lines: 2, Monospace: true,
		Hint: "Optional: a JSON Schema that the metadata of every code must match. Each plain property gets a field in the forms.",
	}
)

func policyChoices() (choices []choice) {
	for _, p := range []refdata.Policy{refdata.PolicyExtendAndOverride, refdata.PolicyExtend, refdata.PolicyOverride, refdata.PolicyNone} {
		choices = append(choices, choice{string(p), policyNames[p]})
	}
	return choices
}

func showNewSet(v *visit) error {
	v.set = nil
	defaults := values{"overridePolicy": string(refdata.PolicyExtendAndOverride), "defaultLocale": "en", "timeZone": "UTC"}
	f := v.newForm("New value set", "/value-sets", defaults, 0)
	f.Submit = "Create value set"
	f.Cancel = v.url("/value-sets")
	f.add("", "", row(nameField), row(setDescriptionField))
	f.add("Settings", "These cannot be changed later.",
		row(field{Name: "key", Title: "Key", Hint: "The name that programs use: lower-case letters, digits and _.", Placeholder: "unit_of_measure", Required: true, Monospace: true}),
		row(field{Name: "defaultLocale", Title: "Default language", Hint: "Every code needs a label in it: en, id, ar, zh-Hans…"},
			field{Name: "timeZone", Title: "Time zone", Hint: "Where a day begins and ends, such as Asia/Jakarta."}))
	f.addRules()
	return f.render()
}

func (f *form) addRules() {
	f.add("Rules", "These can be changed for as long as the stored codes allow it.", row(policyField), row(schemaField))
	f.addLinks()
}

func createSet(v *visit) (string, error) {
	in := &v.input
	links, _ := in.links()
	if err := in.err(); err != nil {
		return "", err
	}
	set, err := v.service.CreateValueSet(v.ctx, v.actor(), refdata.ValueSetInput{
		Key: in.trimmed("key"), Name: in.trimmed("name"), Description: in.trimmed("description"),
		OverridePolicy: refdata.Policy(in.text("overridePolicy")), ValidationSchema: refdata.JSON(in.trimmed("validationSchema")),
		DefaultLocale: in.trimmed("defaultLocale"), TimeZone: in.trimmed("timeZone"), Links: links,
	})
	return v.url("/codes", "valueSet", set.Key, doneParameter, created), err
}

// A set's version rises with every change to a code, so this form is stale only if its own fields differ.
func showEditSet(v *visit) error {
	f := v.newForm("Edit the value set", "/codes", setValues(*v.set), 0)
	f.Submit = "Save"
	f.Cancel = v.backURL("")
	f.blockIf(v.set.ManagedByDescriptor, baselineLimits(v.who, *v.set))
	f.add("", "", row(nameField), row(setDescriptionField))
	f.addRules()
	return f.render()
}

func updateSet(v *visit) (string, error) {
	in := &v.input
	if !in.anyEdited() {
		return v.backURL(unchanged), nil
	}
	if len(changesBetween(in.was, setValues(*v.set).asPosted())) > 0 {
		return "", errStale
	}
	links := in.linksPatch()
	if err := in.err(); err != nil {
		return "", err
	}
	in.version = v.set.Version
	now, err := v.unlessStale().UpdateValueSet(v.ctx, v.actor(), v.set.Key, refdata.ValueSetPatch{
		Name: ifEdited(in, "name", in.trimmed("name")), Description: ifEdited(in, "description", in.trimmed("description")),
		Links:            links,
		OverridePolicy:   ifEdited(in, "overridePolicy", refdata.Policy(in.text("overridePolicy"))),
		ValidationSchema: ifEdited(in, "validationSchema", refdata.JSON(in.trimmed("validationSchema"))),
	})
	return v.backURL(v.savedIfNew(now.Version)), err
}

func showDeprecateSet(v *visit) error {
	f := v.newForm("Deprecate the value set", "/codes", setValues(*v.set), v.set.Version)
	f.Intro = "Its codes stop resolving and cannot be changed until it is restored. Nothing is deleted."
	f.Submit = "Deprecate value set"
	f.Danger = true
	f.Cancel = v.backURL("")
	f.blockIf(v.set.ManagedByDescriptor, baselineLimits(v.who, *v.set))
	f.add("", "", row(reasonField))
	return f.render()
}

func deprecateSet(v *visit) (string, error) {
	_, err := v.unlessStale().DeprecateValueSet(v.ctx, v.actor(), v.set.Key, v.input.trimmed("reason"))
	return v.setURL("/codes", doneParameter, deprecated), err
}

func showRestoreSet(v *visit) error {
	f := v.newForm("Restore the value set", "/codes", setValues(*v.set), v.set.Version)
	f.Intro = "Its codes resolve again and can be changed."
	f.Submit = "Restore value set"
	f.Cancel = v.backURL("")
	f.Blocked = "" // this is the one form that a deprecated set takes
	f.blockIf(v.set.Status != refdata.StatusDeprecated, "This set is not deprecated, so there is nothing to restore.")
	return f.render()
}

func restoreSet(v *visit) (string, error) {
	_, err := v.unlessStale().RestoreValueSet(v.ctx, v.actor(), v.set.Key)
	return v.setURL("/codes", doneParameter, restored), err
}
