package admin

import (
	"errors"
	"slices"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

type codePage struct {
	frame
	Code     string
	Label    refdata.Label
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

func showCode(v *visit) error {
	if err := v.require(access.ReadTenantCodes); err != nil { // it shows the tenant's rows too
		return err
	}
	code := v.query.Get("code")
	now := time.Now()
	page := codePage{frame: v.frame(code, "/codes"), Code: code}
	own, err := v.tenantCodes(code)
	if err != nil {
		return err
	}
	periods, err := v.service.GetPeriods(v.ctx, v.set.Key, code)
	if err != nil && (len(own[code]) == 0 || !errors.Is(err, refdata.ErrNotFound)) {
		return err
	}
	for _, p := range periods {
		card := v.card(p.Period, now)
		card.Kind = string(p.Provenance)
		card.Declared = p.ManagedByDescriptor
		card.Successor = p.SupersededBy
		card.Overridable = v.mayOverride(p.ID, own[code])
		page.Baseline = append(page.Baseline, card)
	}
	for _, c := range own[code] {
		card := v.card(c.Period, now)
		card.Kind = tenantKind(c)
		card.Own = true
		if card.State == deprecated {
			card.State = withdrawn
		}
		page.Own = append(page.Own, card)
	}
	cards := slices.Concat(page.Baseline, page.Own)
	current := max(slices.IndexFunc(cards, func(c periodCard) bool { return c.State == "" && c.Kind != override }), 0)
	page.Label = labelOf(cards[current].Period, v.locale())
	page.Timeline = v.timeline(cards, now)

	if len(periods) > 0 {
		opts := refdata.Options{IncludeDeprecated: true}
		page.Trail, err = v.trail(code, opts)
		if err != nil {
			return err
		}
		page.Trail = page.Trail[:max(len(page.Trail)-1, 0)]
		page.Children, err = v.childrenURL(code, opts)
		if err != nil {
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

func (v *visit) card(p refdata.Period, now time.Time) periodCard {
	card := periodCard{Period: p, Window: v.calendar.window(p.ValidFrom, p.ValidTo), JSON: indented(p.Metadata)}
	switch {
	case !p.DeprecatedAt.IsZero():
		card.State = deprecated
	case now.Before(p.ValidFrom):
		card.State = words(refdata.ReasonNotYetValid)
	case !p.ValidTo.IsZero() && !now.Before(p.ValidTo):
		card.State = words(refdata.ReasonExpired)
	}
	return card
}
