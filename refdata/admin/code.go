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
	Own      []periodCard
	Timeline timeline
	History  []historyRow
	Pager    pager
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
}

type historyRow struct {
	refdata.HistoryItem
	By      string // the kind of bulk change that it was part of, if any
	Changes []fieldChange
}

var bulkChanges = map[refdata.EventType]string{refdata.EventImportCommitted: "an import", refdata.EventImportRolledBack: "a rollback"}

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
	history, err := v.service.CodeHistory(v.ctx, v.who.Viewer(), v.set.Key, code, v.paging())
	if err != nil {
		return err
	}
	for _, item := range history.Items {
		page.History = append(page.History, historyRow{item, bulkChanges[item.Cause], v.calendar.codeChanges(item.Before, item.After)})
	}
	page.Pager = v.pager(history.NextCursor)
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
	for _, p := range overview.Periods {
		card := cardOf(p.Period)
		card.Kind = string(p.Provenance)
		card.Declared = p.ManagedByDescriptor
		card.Successor = p.SupersededBy
		card.Overridable = v.mayOverride(p.ID, overview.Own)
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
