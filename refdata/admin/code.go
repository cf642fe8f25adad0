package admin

import (
	"slices"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

type codePage struct {
	frame
	Code     string
	Current  refdata.ResolvedCode
	Trail    []refdata.ResolvedCode
	Children string
	Baseline []periodCard
	// Changeable is the period from which a dated change would start, if there is one.
	Changeable string
	Own        []periodCard
	Links      []linkGroup
	Timeline   timeline
	History    auditPage
}

// A periodCard is one period of the baseline, or one of the tenant's rows.
type periodCard struct {
	refdata.Period
	Kind      string // its provenance, or override or extension
	Own       bool
	Declared  bool // by a module, which alone can change it
	Successor string
	State     string // empty while in force
	Window    string
	JSON      string
	// Overridable says that the policy allows an override and the tenant has none yet.
	Overridable bool
	// Planned is how a period that has not begun differs from the one that it follows on from.
	Planned []fieldChange
}

func (v *visit) describe(code string) (refdata.CodeOverview, error) {
	return v.service.DescribeCode(v.ctx, v.who.TenantID, v.set.Key, code, v.locale())
}

func showCode(v *visit) error {
	if err := v.require(access.ReadTenantCodes); err != nil { // it shows the tenant's rows too
		return err
	}
	code := v.query.Get("code")
	overview, err := v.describe(code)
	if err != nil {
		return err
	}
	page := codePage{frame: v.frame(code, "/codes"), Code: code, Current: overview.Current}
	page.addCards(overview)
	page.Timeline = v.timeline(slices.Concat(page.Baseline, page.Own), time.Now())
	if len(overview.Periods) > 0 {
		if err := page.addRelatives(); err != nil {
			return err
		}
	}
	page.Links, err = v.linksOf(code)
	if err != nil {
		return err
	}
	page.History.frame = page.frame
	if err := page.History.read(refdata.AuditQuery{Paging: v.paging(), ValueSet: v.set.Key, Code: code}); err != nil {
		return err
	}
	return v.render("code", page)
}

func (page *codePage) addCards(overview refdata.CodeOverview) {
	v := page.v
	cardOf := func(p refdata.Period) periodCard {
		card := periodCard{Period: p, State: words(overview.States[p.ID]), Window: v.calendar.window(p.ValidFrom, p.ValidTo), JSON: indented(p.Metadata)}
		if v.set.Status == refdata.StatusDeprecated && p.DeprecatedAt.IsZero() {
			card.State = "set deprecated"
		}
		return card
	}
	for i, p := range overview.Periods {
		card := cardOf(p.Period)
		card.Kind = string(p.Provenance)
		card.Declared = p.ManagedByDescriptor
		card.Successor = p.SupersededBy
		card.Overridable = v.mayOverride(p.ID, overview.Own)
		state := overview.States[p.ID]
		if i > 0 && state == refdata.ReasonNotYetValid && overview.Periods[i-1].ValidTo.Equal(p.ValidFrom) {
			card.Planned = v.calendar.datedChanges(overview.Periods[i-1], p)
		}
		if !card.Declared && (state == "" || state == refdata.ReasonNotYetValid) {
			page.Changeable = p.ID.String()
		}
		page.Baseline = append(page.Baseline, card)
	}
	for _, c := range overview.Own {
		card := cardOf(c.Period)
		card.Kind = tenantKind(c)
		card.Own = true
		if !c.DeprecatedAt.IsZero() {
			card.State = withdrawn
		}
		page.Own = append(page.Own, card)
	}
}

func (page *codePage) addRelatives() error {
	opts := refdata.Options{Locale: page.v.place.query.Get("locale"), IncludeDeprecated: true}
	trail, err := page.v.trail(page.Code, opts)
	if err != nil {
		return err
	}
	page.Trail = trail[:max(len(trail)-1, 0)]
	page.Children, err = page.v.childrenURL(page.Code, opts)
	return err
}
