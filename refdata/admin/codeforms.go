package admin

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

// period is the baseline period that the address names by code and id.
func (v *visit) period() (refdata.Code, error) {
	periods, err := v.service.GetPeriods(v.ctx, v.set.Key, v.query.Get("code"))
	if err != nil {
		return refdata.Code{}, err
	}
	for _, p := range periods {
		if p.ID.String() == v.query.Get("period") {
			return p, nil
		}
	}
	return refdata.Code{}, pageError{http.StatusNotFound, "This code has no such period. A rollback may have removed it."}
}

// ref names a period by an instant within it.
func (v *visit) ref(p refdata.Code) refdata.CodeRef {
	within := p.ValidFrom
	if within.IsZero() && !p.ValidTo.IsZero() {
		within = p.ValidTo.Add(-time.Millisecond)
	}
	return refdata.CodeRef{ValueSet: v.set.Key, Code: p.Code, AsOf: refdata.At(within)}
}

func (v *visit) codeURL(code, done string) string {
	return v.setURL("/codes/view", "code", code, doneParameter, done)
}

var codeField = field{Name: "code", Title: "Code", Hint: "Case matters, and it cannot be changed later.", Required: true, Monospace: true}

func showNewCode(v *visit) error {
	code := v.query.Get("code")
	f := v.newForm("New code", "/codes", values{"code": code, "parent": v.query.Get("parent")}, 0)
	f.Submit, f.Cancel = "Create code", v.setURL("/codes")
	if code != "" {
		f.Title, f.Submit, f.Cancel = "New period of "+code, "Create period", v.codeURL(code, "")
		f.Intro = "Its dates must not overlap those of the code's other periods. End the present one first."
	}
	f.add("", "", row(codeField))
	f.addCodeFields(nil)
	return f.render()
}

func createCode(v *visit) (string, error) {
	in, err := v.input.code()
	if err == nil {
		_, err = v.service.CreateCode(v.ctx, v.actor(), v.set.Key, in)
	}
	return v.codeURL(in.Code, created), err
}

// periodForm starts a form whose title and button are a verb for the address's period.
func (v *visit) periodForm(verb string) (*form, error) {
	p, err := v.period()
	if err != nil {
		return nil, err
	}
	f := v.newForm(verb+" "+p.Code, "/codes", v.calendar.codeValues(p), p.Version)
	f.Subject, f.Submit, f.Cancel = labelOf(p.Period, v.set.DefaultLocale), verb+" code", v.codeURL(p.Code, "")
	return f, nil
}

func showEditCode(v *visit) error {
	f, err := v.periodForm("Edit")
	if err != nil {
		return err
	}
	f.Submit = "Save"
	f.addCodeFields(nil)
	return f.render()
}

func updateCode(v *visit) (string, error) {
	p, err := v.period()
	if err != nil || !v.input.anyEdited() {
		return v.codeURL(p.Code, unchanged), err
	}
	edits, err := v.input.codePatch(p.Period)
	if err == nil {
		_, err = v.unlessStale().UpdateCode(v.ctx, v.actor(), v.ref(p), edits)
	}
	return v.codeURL(p.Code, saved), err
}

func showDeprecateCode(v *visit) error {
	f, err := v.periodForm("Deprecate")
	if err != nil {
		return err
	}
	f.Intro, f.Danger = "It can no longer be chosen, from now on. It is not deleted: earlier dates still resolve.", true
	f.add("", "", row(reasonField),
		row(field{Name: "successor", Title: "Successor", Hint: "Optional: the code of this set to use instead.", Monospace: true}))
	return f.render()
}

func deprecateCode(v *visit) (string, error) {
	p, err := v.period()
	if err != nil {
		return "", err
	}
	d := refdata.Deprecation{Reason: v.input.trimmed("reason")}
	if code := v.input.trimmed("successor"); code != "" {
		successor, err := v.service.GetCode(v.ctx, refdata.CodeRef{ValueSet: v.set.Key, Code: code})
		if errors.Is(err, refdata.ErrNotFound) {
			err = web.Invalid(refdata.Fault{Field: "successor", Problem: fmt.Sprintf("this set has no code %.80q", code)})
		}
		if err != nil {
			return "", err
		}
		d.SupersededByCodeID = successor.ID
	}
	_, err = v.unlessStale().DeprecateCode(v.ctx, v.actor(), v.ref(p), d)
	return v.codeURL(p.Code, deprecated), err
}

func showRestoreCode(v *visit) error {
	f, err := v.periodForm("Restore")
	if err != nil {
		return err
	}
	f.Intro = "It can be chosen again within its dates. Its successor, if it has one, is cleared."
	return f.render()
}

func restoreCode(v *visit) (string, error) {
	p, err := v.period()
	if err == nil {
		_, err = v.unlessStale().RestoreCode(v.ctx, v.actor(), v.ref(p))
	}
	return v.codeURL(p.Code, restored), err
}
