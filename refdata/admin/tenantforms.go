package admin

import (
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

func (v *visit) tenantForm(title, submit string, stored values, version int64) *form {
	f := v.newForm(title, "/tenant-codes", stored, version)
	f.ForTenant = true
	f.Submit = submit
	f.Cancel = v.tenantListURL("")
	if code := v.query.Get("code"); code != "" && v.place.route != "/tenant-codes" {
		f.Cancel = v.codeURL(code, "")
	}
	return f
}

// tenantListURL is the tenant's view, at the visitor's place if that is in it.
func (v *visit) tenantListURL(done string) string {
	if v.place.route == "/tenant-codes" {
		return v.backURL(done)
	}
	return v.setURL("/tenant-codes", doneParameter, done)
}

// ownCodeURL shows one of the tenant's codes where its form was opened: in the list, or on its page.
func (v *visit) ownCodeURL(code, done string) string {
	if v.place.route == "/tenant-codes" {
		return v.backURL(done)
	}
	return v.codeURL(code, done)
}

func showNewOverride(v *visit) error {
	base, err := v.period()
	if err != nil {
		return err
	}
	overview, err := v.describe(base.Code)
	if err != nil {
		return err
	}
	f := v.tenantForm("Override "+base.Code, "Create override", nil, 0)
	f.about(base.Period)
	f.Intro = "Fill in only what should differ from the baseline. The rest follows the baseline, also when that changes."
	f.blockIf(!v.set.OverridePolicy.AllowsOverride(), noOverrides)
	f.blockIf(!v.mayOverride(base.ID, overview.Own), "This tenant has its own version of this code already. Edit or restore that one.")
	f.addCodeFields(&base)
	return f.render()
}

func createOverride(v *visit) (string, error) {
	base, err := v.period()
	if err != nil {
		return "", err
	}
	if !v.input.anyFilled() {
		const problem = "an override needs at least one field that differs from the baseline"
		return "", web.Invalid(refdata.Fault{Field: labelField + v.set.DefaultLocale, Problem: problem})
	}
	return v.ownCodeURL(base.Code, created), v.createTenantCode(base.Code, base.ID)
}

func showNewExtension(v *visit) error {
	f := v.tenantForm("Add a code for this tenant", "Create code", nil, 0)
	f.blockIf(!v.set.OverridePolicy.AllowsExtension(), noExtensions)
	f.add("", "", row(codeField))
	f.addCodeFields(nil)
	return f.render()
}

// createExtension leads to the new code, which the visitor's place may not show.
func createExtension(v *visit) (string, error) {
	code := v.input.trimmed("code")
	return v.setURL("/tenant-codes", "show", "own", "q", code, doneParameter, created), v.createTenantCode(code, uuid.Nil)
}

func (v *visit) createTenantCode(code string, base uuid.UUID) error {
	in, err := v.input.newCode(code)
	if err != nil {
		return err
	}
	own := refdata.TenantCodeInput{
		ValueSet: v.set.Key, BaseCodeID: base, Code: code, Parent: in.Parent, Labels: in.Labels,
		Heading: in.Heading, Metadata: in.Metadata, ValidFrom: in.ValidFrom, ValidTo: in.ValidTo,
	}
	if v.input.trimmed("sortOrder") != "" {
		own.SortOrder = patch.Value(in.SortOrder)
	}
	_, err = v.service.CreateTenantCode(v.ctx, v.actor(), own)
	return err
}

// tenantCode is the tenant's row that the address names.
func (v *visit) tenantCode() (refdata.TenantCode, error) {
	c, err := v.service.GetTenantCode(v.ctx, v.who.TenantID, v.id())
	if err == nil && c.ValueSet != v.set.Key {
		err = pageError{http.StatusNotFound, "That code belongs to another value set."}
	}
	return c, err
}

func (v *visit) tenantCodeForm(verb string) (*form, refdata.TenantCode, error) {
	c, err := v.tenantCode()
	if err != nil {
		return nil, c, err
	}
	f := v.tenantForm(verb+" the "+tenantKind(c)+" "+c.Code, verb+" "+tenantKind(c), v.formValues(refdata.Code{Period: c.Period}), c.Version)
	f.about(c.Period)
	f.Cancel = v.ownCodeURL(c.Code, "")
	return f, c, nil
}

// baseOf is the period that a tenant code overrides, or nil for an extension.
func (v *visit) baseOf(c refdata.TenantCode) (*refdata.Code, error) {
	if c.BaseCodeID == uuid.Nil {
		return nil, nil
	}
	periods, err := v.service.GetPeriods(v.ctx, v.set.Key, c.Code)
	if i := slices.IndexFunc(periods, func(p refdata.Code) bool { return p.ID == c.BaseCodeID }); i >= 0 {
		return &periods[i], nil
	}
	return nil, err
}

func showEditTenantCode(v *visit) error {
	f, c, err := v.tenantCodeForm("Edit")
	if err != nil {
		return err
	}
	base, err := v.baseOf(c)
	if err != nil {
		return err
	}
	f.Submit = "Save"
	f.blockIf(!c.DeprecatedAt.IsZero(), "It has been withdrawn. Restore it first, and then edit it.")
	f.addCodeFields(base)
	return f.render()
}

func updateTenantCode(v *visit) (string, error) {
	c, err := v.tenantCode()
	if err != nil || !v.input.anyEdited() {
		return v.ownCodeURL(c.Code, unchanged), err
	}
	edits, err := v.input.codePatch(c.Period)
	if err != nil {
		return "", err
	}
	now, err := v.unlessStale().UpdateTenantCode(v.ctx, v.actor(), c.ID, edits)
	return v.ownCodeURL(c.Code, v.savedIfNew(now.Version)), err
}

func showWithdraw(v *visit) error {
	f, c, err := v.tenantCodeForm("Withdraw")
	if err != nil {
		return err
	}
	f.Intro = "The baseline answers for this code again, from now on."
	f.Danger = true
	f.blockIf(!c.DeprecatedAt.IsZero(), "It has been withdrawn already.")
	if tenantKind(c) == extension {
		f.Intro = "It can no longer be chosen, from now on. It is not deleted: earlier dates still resolve."
	}
	f.add("", "", row(reasonField))
	return f.render()
}

func withdrawTenantCode(v *visit) (string, error) {
	c, err := v.tenantCode()
	if err == nil {
		_, err = v.unlessStale().DeprecateTenantCode(v.ctx, v.actor(), c.ID, v.input.trimmed("reason"))
	}
	return v.ownCodeURL(c.Code, withdrawn), err
}

func showRestoreTenantCode(v *visit) error {
	f, c, err := v.tenantCodeForm("Restore")
	if err != nil {
		return err
	}
	f.Intro = "It applies again within its dates."
	f.blockIf(c.DeprecatedAt.IsZero(), "It is not withdrawn, so there is nothing to restore.")
	return f.render()
}

func restoreTenantCode(v *visit) (string, error) {
	c, err := v.tenantCode()
	if err == nil {
		_, err = v.unlessStale().RestoreTenantCode(v.ctx, v.actor(), c.ID)
	}
	return v.ownCodeURL(c.Code, restored), err
}
