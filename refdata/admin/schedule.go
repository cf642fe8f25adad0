package admin

import (
	"errors"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

var fromField = field{Name: "from", Title: "From", Placeholder: "YYYY-MM-DD", Required: true}

// showChangeCode is the form of a code as it is, to be edited into what it will be.
func showChangeCode(v *visit) error {
	f, p, err := v.periodForm("Change")
	if err != nil {
		return err
	}
	f.Title += " from a date"
	f.Submit = "Save the change"
	f.Intro = "Edit what is to differ from that date on. The rest carries over, and earlier dates keep their answers. Until the date, the change can be cancelled."
	f.blockIf(!p.DeprecatedAt.IsZero(), "This code is deprecated. Restore it first.")
	from := fromField
	from.Hint = f.dateHint()
	f.add("", "", row(from))
	f.addLabels(nil)
	f.addDetails(nil)
	return f.render()
}

func changeCode(v *visit) (string, error) {
	p, err := v.period()
	if err != nil {
		return "", err
	}
	change := refdata.DatedChange{From: v.input.date(fromField.Name)}
	change.CodePatch, err = v.input.codePatch(p.Period)
	if err != nil {
		return "", err
	}
	_, err = v.unlessStale().ScheduleChange(v.ctx, v.actor(), v.set.Key, p.Code, change)
	if errors.Is(err, refdata.ErrStaleEdit) && p.Version == v.input.version {
		// The form is current, so the date has picked an earlier period.
		err = web.Invalid(refdata.Fault{Field: fromField.Name, Problem: "must be after " + v.calendar.start(p.ValidFrom) + ", the date of the code's last change"})
	}
	return v.codeURL(p.Code, scheduled), err
}

func showCancelChange(v *visit) error {
	f, p, err := v.periodForm("Cancel the change to")
	if err != nil {
		return err
	}
	f.Submit = "Cancel the change"
	f.CancelText = "Keep it"
	f.Danger = true
	f.Intro = "It was to hold from " + v.calendar.start(p.ValidFrom) + ". The code carries on as it is before that date."
	return f.render()
}

func cancelChange(v *visit) (string, error) {
	p, err := v.period()
	if err == nil {
		_, err = v.unlessStale().CancelChange(v.ctx, v.actor(), v.set.Key, p.Code, refdata.At(p.ValidFrom))
	}
	return v.codeURL(p.Code, cancelled), err
}

// A plannedChange is what a code becomes when its present period ends, or an override of it begins.
type plannedChange struct {
	From string
	Next refdata.ResolvedCode
}

// plannedChange returns nil for a code that carries on as it is, or just ends. own is the tenant's rows of it.
func (v *visit) plannedChange(tenant string, code refdata.ResolvedCode, own []refdata.TenantCode) (*plannedChange, error) {
	now := time.Now()
	at := code.ValidTo
	for _, c := range own {
		waiting := !code.IsTenantOverride && c.BaseCodeID == code.CodeID && c.DeprecatedAt.IsZero() && c.ValidFrom.After(now)
		if waiting && (at.IsZero() || c.ValidFrom.Before(at)) {
			at = c.ValidFrom
		}
	}
	if code.Reason != "" || !at.After(now) {
		return nil, nil
	}
	next, err := v.service.ResolveCode(v.ctx, tenant, v.set.Key, code.Code, refdata.Options{Locale: v.locale(), AsOf: refdata.At(at)})
	if errors.Is(err, refdata.ErrNotFound) {
		return nil, nil
	}
	return &plannedChange{From: v.calendar.start(at), Next: next}, err
}
