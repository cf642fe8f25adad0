package admin

import (
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
)

func (v *visit) tenantForm(title, submit string, stored values, version int64) *form {
	f := v.newForm(title, "/tenant-codes", stored, version)
	f.ForTenant, f.Submit, f.Cancel = true, submit, v.setURL("/tenant-codes")
	return f
}

// ownCodeURL shows one of the tenant's codes beside the baseline.
func (v *visit) ownCodeURL(code, done string) string {
	return v.setURL("/tenant-codes", "show", "own", "q", code, doneParameter, done)
}

func showNewOverride(v *visit) error {
	base, err := v.period()
	if err != nil {
		return err
	}
	f := v.tenantForm("Override "+base.Code, "Create override", nil, 0)
	f.Subject, f.Intro = labelOf(base.Period, v.set.DefaultLocale), "Fill in only what should differ from the baseline."
	f.addCodeFields(&base.Period)
	return f.render()
}

func createOverride(v *visit) (string, error) {
	base, err := v.period()
	if err != nil {
		return "", err
	}
	if !v.input.anyEdited() {
		return v.setURL("/tenant-codes", "q", base.Code, doneParameter, unchanged), nil
	}
	return v.createTenantCode(base.Code, base.ID)
}

func showNewExtension(v *visit) error {
	f := v.tenantForm("Add a code for this tenant", "Create code", nil, 0)
	f.add("", "", row(codeField))
	f.addCodeFields(nil)
	return f.render()
}

func createExtension(v *visit) (string, error) {
	return v.createTenantCode(v.input.trimmed("code"), uuid.Nil)
}

func (v *visit) createTenantCode(code string, base uuid.UUID) (string, error) {
	in, err := v.input.code()
	if err == nil {
		_, err = v.service.CreateTenantCode(v.ctx, v.actor(), refdata.TenantCodeInput{
			ValueSet: v.set.Key, BaseCodeID: base, Code: code, Parent: in.Parent, Labels: in.Labels,
			SortOrder: ifEdited(&v.input, "sortOrder", in.SortOrder), Metadata: in.Metadata, ValidFrom: in.ValidFrom, ValidTo: in.ValidTo,
		})
	}
	return v.ownCodeURL(code, created), err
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
	f := v.tenantForm(verb+" the "+tenantKind(c)+" "+c.Code, verb+" "+tenantKind(c), v.calendar.periodValues(c.Period), c.Version)
	f.Subject, f.Cancel = labelOf(c.Period, v.set.DefaultLocale), v.ownCodeURL(c.Code, "")
	return f, c, nil
}

// baseOf is the period that a tenant code overrides, or nil for an extension.
func (v *visit) baseOf(c refdata.TenantCode) (*refdata.Period, error) {
	if c.BaseCodeID == uuid.Nil {
		return nil, nil
	}
	periods, err := v.service.GetPeriods(v.ctx, v.set.Key, c.Code)
	if i := slices.IndexFunc(periods, func(p refdata.Code) bool { return p.ID == c.BaseCodeID }); i >= 0 {
		return &periods[i].Period, nil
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
	f.addCodeFields(base)
	return f.render()
}

func updateTenantCode(v *visit) (string, error) {
	c, err := v.tenantCode()
	if err != nil || !v.input.anyEdited() {
		return v.ownCodeURL(c.Code, unchanged), err
	}
	edits, err := v.input.codePatch(c.Period)
	if err == nil {
		_, err = v.unlessStale().UpdateTenantCode(v.ctx, v.actor(), c.ID, edits)
	}
	return v.ownCodeURL(c.Code, saved), err
}

func showWithdraw(v *visit) error {
	f, c, err := v.tenantCodeForm("Withdraw")
	if err != nil {
		return err
	}
	f.Intro, f.Danger = "The baseline answers for this code again, from now on.", true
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
	f, _, err := v.tenantCodeForm("Restore")
	if err != nil {
		return err
	}
	f.Intro = "It applies again within its dates."
	return f.render()
}

func restoreTenantCode(v *visit) (string, error) {
	c, err := v.tenantCode()
	if err == nil {
		_, err = v.unlessStale().RestoreTenantCode(v.ctx, v.actor(), c.ID)
	}
	return v.ownCodeURL(c.Code, restored), err
}
