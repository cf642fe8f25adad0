package admin

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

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
	f := v.newForm("New code", "/codes", nil, 0)
	draft := values{"parent": v.query.Get("parent")}
	f.Submit = "Create code"
	f.Cancel = v.backURL("")
	if code != "" {
		f.Title = "New period of " + code
		f.Submit = "Create period"
		f.blamed = map[refdata.ErrorCode]string{refdata.ErrDuplicateCode: "validFrom"}
		f.Cancel = v.codeURL(code, "")
		f.Intro = "For a code that is used again after a gap, or for its past. The dates must not overlap those of its other periods."
		periods, err := v.service.GetPeriods(v.ctx, v.set.Key, code)
		if err != nil {
			return err
		}
		draft = v.formValues(periods[len(periods)-1])
		maps.Copy(draft, values{"code": code, "validFrom": "", "validTo": ""})
	}
	if v.refusal == nil {
		f.shown = draft
	}
	f.add("", "", row(codeField))
	f.addCodeFields(nil)
	return f.render()
}

func createCode(v *visit) (string, error) {
	in, err := v.input.newCode(v.input.trimmed("code"))
	if err == nil {
		_, err = v.service.CreateCode(v.ctx, v.actor(), v.set.Key, in)
	}
	return v.codeURL(in.Code, created), err
}

// periodForm starts a form whose title and button are a verb for the address's period.
func (v *visit) periodForm(verb string) (*form, refdata.Code, error) {
	p, err := v.period()
	if err != nil {
		return nil, p, err
	}
	f := v.newForm(verb+" "+p.Code, "/codes", v.formValues(p), p.Version)
	f.about(p.Period)
	f.Submit = verb + " code"
	f.Cancel = v.codeURL(p.Code, "")
	f.blockIf(p.ManagedByDescriptor, "The module "+v.set.OwnerModule+" declares this code, and it alone can change it.")
	return f, p, nil
}

func showEditCode(v *visit) error {
	f, _, err := v.periodForm("Edit")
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
	if err != nil {
		return "", err
	}
	now, err := v.unlessStale().UpdateCode(v.ctx, v.actor(), v.ref(p), edits)
	return v.codeURL(p.Code, v.savedIfNew(now.Version)), err
}

func showDeprecateCode(v *visit) error {
	f, p, err := v.periodForm("Deprecate")
	if err != nil {
		return err
	}
	overview, err := v.describe(p.Code)
	if err != nil {
		return err
	}
	f.Intro = deprecationReach(p, overview)
	f.Danger = true
	f.blockIf(!p.DeprecatedAt.IsZero(), "This code has been deprecated already. Its history says by whom, and why.")
	f.add("", "", row(reasonField),
		row(field{Name: "successor", Title: "Successor", Hint: "Optional: the code of this set to use instead.", Monospace: true, Suggest: f.suggest(v.set.Key)}))
	return f.render()
}

// deprecationReach says what deprecating one period does to the code.
func deprecationReach(p refdata.Code, overview refdata.CodeOverview) string {
	placeOf := func(id uuid.UUID) int {
		return slices.IndexFunc(overview.Periods, func(other refdata.Code) bool { return other.ID == id })
	}
	place := placeOf(p.ID)
	present := placeOf(overview.Current.CodeID)
	text := "It can no longer be chosen, from now on. It is not deleted: earlier dates still resolve."
	switch {
	case place < present:
		return "Only this earlier period is deprecated. The code stays as it is today."
	case place > present:
		text = "This period will not come into force. It is not deleted, and earlier periods stay as they are."
	}
	if place < len(overview.Periods)-1 {
		text += " The code's later periods are deprecated with it."
	}
	return text
}

func deprecateCode(v *visit) (string, error) {
	p, err := v.period()
	if err != nil {
		return "", err
	}
	d := refdata.Deprecation{Reason: v.input.trimmed("reason")}
	d.SupersededByCodeID, err = v.successorOf(p.Code)
	if err != nil {
		return "", err
	}
	_, err = v.unlessStale().DeprecateCode(v.ctx, v.actor(), v.ref(p), d)
	return v.codeURL(p.Code, deprecated), err
}

// successorOf reads the field successor. It refuses a code that nobody could use instead.
func (v *visit) successorOf(code string) (uuid.UUID, error) {
	named := v.input.trimmed("successor")
	if named == "" {
		return uuid.Nil, nil
	}
	verdict, err := v.service.Validate(v.ctx, "", refdata.Check{ValueSet: v.set.Key, Code: named})
	if err != nil {
		return uuid.Nil, err
	}
	var problem string
	switch {
	case named == code:
		problem = "a code cannot be its own successor"
	case verdict.Reason == refdata.ReasonUnknownCode:
		problem = fmt.Sprintf("this set has no code “%s”", brief(named))
	case verdict.Valid || verdict.Reason == refdata.ReasonNotYetValid:
		successor, err := v.service.GetCode(v.ctx, refdata.CodeRef{ValueSet: v.set.Key, Code: named})
		return successor.ID, err
	case verdict.Successor != "" && verdict.Successor != code:
		problem = fmt.Sprintf("“%s” is %s itself; its own successor is “%s”", named, words(verdict.Reason), verdict.Successor)
	default:
		problem = fmt.Sprintf("“%s” is %s itself; choose a code that is in force", named, words(verdict.Reason))
	}
	return uuid.Nil, web.Invalid(refdata.Fault{Field: "successor", Problem: problem})
}

func showRestoreCode(v *visit) error {
	f, p, err := v.periodForm("Restore")
	if err != nil {
		return err
	}
	f.Intro = "It can be chosen again within its dates. Its successor, if it has one, is cleared."
	f.blockIf(p.DeprecatedAt.IsZero(), "This code is not deprecated, so there is nothing to restore.")
	return f.render()
}

func restoreCode(v *visit) (string, error) {
	p, err := v.period()
	if err == nil {
		_, err = v.unlessStale().RestoreCode(v.ctx, v.actor(), v.ref(p))
	}
	return v.codeURL(p.Code, restored), err
}
