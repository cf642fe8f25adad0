package refdata_test

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
)

// The model is the rules of resolution in their plainest form: lists of periods
// whose windows are whole years. The simulation makes random writes to it and to a Service.

var modelCodes = []string{"A", "B", "C", "D", "E"}

// present stands for today, when all deprecations are made. No window begins or ends near it.
const present = 2100

var modelYears = []int{2001, 2005, 2009, present, 2990}

// A window is years, both included. 0 is open.
type window struct{ from, to int }

var modelWindows = []window{{0, 0}, {0, 0}, {0, 2002}, {2003, 2006}, {2007, 2499}, {2500, 0}}

func (w window) begun(year int) bool { return w.from <= year }
func (w window) ended(year int) bool { return w.to != 0 && w.to < year }
func (w window) holds(year int) bool { return w.begun(year) && !w.ended(year) }

func (w window) overlaps(other window) bool { return !w.ended(other.from) && !other.ended(w.from) }

// A modelRow is one period of a baseline or tenant code.
type modelRow struct {
	window
	id         uuid.UUID
	en, fr     string
	parent     string
	order      int32
	deprecated int // the step that deprecated it, or 0
	imported   bool

	overrides     uuid.UUID // a period of the baseline
	inheritsOrder bool
	underBaseline bool // an extension's parent was a baseline code when it was set
}

func (r modelRow) withdrawn(year int) bool { return r.deprecated != 0 && year >= present }

// modelLayer has each code's rows, earliest first.
type modelLayer map[string][]modelRow

func (l modelLayer) clone() modelLayer {
	copied := modelLayer{}
	for code, rows := range l {
		copied[code] = slices.Clone(rows)
	}
	return copied
}

// currentPeriod is the index of the period that a call without a date means.
func currentPeriod(periods []modelRow) (index int) {
	for i, p := range periods {
		if p.begun(present) {
			index = i
		}
	}
	return index
}

type modelTenant struct {
	codes    modelLayer
	selected []string // nil: every code
}

// applying returns the tenant's row on a baseline period (nil: its extension) that has begun and is not withdrawn.
func (t modelTenant) applying(code string, base uuid.UUID, year int) (modelRow, bool) {
	for _, r := range t.codes[code] {
		if r.overrides == base && r.begun(year) && !r.withdrawn(year) {
			return r, true
		}
	}
	return modelRow{}, false
}

type model struct {
	baseline modelLayer
	tenants  map[string]*modelTenant
}

// modelAnswer is what the model and a Resolver must agree on.
type modelAnswer struct {
	Code, Label, Parent string
	SortOrder           int32
	Own                 bool
}

func answerOf(c refdata.ResolvedCode) modelAnswer {
	return modelAnswer{Code: c.Code, Label: c.Label, Parent: c.Parent, SortOrder: c.SortOrder, Own: c.IsTenantOverride}
}

// A question is asked of the model and of a Resolver.
type question struct {
	tenant string
	year   int
	locale string
}

func (q question) options() refdata.Options {
	if q.year == present {
		return refdata.Options{Locale: q.locale}
	}
	return refdata.Options{Locale: q.locale, AsOf: yearDate(q.year)}
}

func yearDate(year int) refdata.Date {
	if year == 0 {
		return refdata.Date{}
	}
	return date(strconv.Itoa(year))
}

func (q question) answer(code string, r modelRow, own bool) modelAnswer {
	label := r.en
	if q.locale == "fr" {
		label = cmp.Or(r.fr, r.en)
	}
	return modelAnswer{Code: code, Label: label, Parent: r.parent, SortOrder: r.order, Own: own}
}

// resolve gives the reason "" for a code that may be used. For one that is not in
// force it gives some other reason than not_selected.
func (m model) resolve(q question, code string) (modelAnswer, refdata.Reason) {
	tenant := m.tenants[q.tenant]
	if extension, ok := tenant.applying(code, uuid.Nil, q.year); ok {
		if extension.ended(q.year) {
			return modelAnswer{}, refdata.ReasonExpired
		}
		return q.answer(code, extension, true), ""
	}
	periods := m.baseline[code]
	at := slices.IndexFunc(periods, func(p modelRow) bool { return p.holds(q.year) })
	if at < 0 || periods[at].withdrawn(q.year) {
		return modelAnswer{}, refdata.ReasonExpired
	}
	merged, overridden := periods[at], false
	for _, p := range adjoining(periods, at) {
		own, ok := tenant.applying(code, p.id, q.year)
		if !ok {
			continue
		}
		if own.ended(q.year) {
			return modelAnswer{}, refdata.ReasonExpired
		}
		overridden = true
		merged.en = cmp.Or(own.en, merged.en)
		merged.fr = cmp.Or(own.fr, merged.fr)
		if !own.inheritsOrder {
			merged.order = own.order
		}
		break
	}
	if tenant.selected != nil && !slices.Contains(tenant.selected, code) {
		return q.answer(code, merged, overridden), refdata.ReasonNotSelected
	}
	return q.answer(code, merged, overridden), ""
}

// adjoining lists a period, then those before it and those after it up to a gap.
func adjoining(periods []modelRow, at int) []modelRow {
	run := []modelRow{periods[at]}
	for i := at - 1; i >= 0 && periods[i].to+1 == periods[i+1].from; i-- {
		run = append(run, periods[i])
	}
	for i := at + 1; i < len(periods) && periods[i-1].to+1 == periods[i].from; i++ {
		run = append(run, periods[i])
	}
	return run
}

func (m model) list(q question) (answers []modelAnswer) {
	for _, code := range modelCodes {
		if answer, reason := m.resolve(q, code); reason == "" {
			answers = append(answers, answer)
		}
	}
	slices.SortStableFunc(answers, func(a, b modelAnswer) int { return cmp.Compare(a.SortOrder, b.SortOrder) })
	return answers
}

// refersTo reports whether a tenant or a child keeps a baseline code from being deleted.
func (m model) refersTo(code string, baseline modelLayer) bool {
	for _, rows := range baseline {
		if slices.ContainsFunc(rows, func(r modelRow) bool { return r.parent == code }) {
			return true
		}
	}
	for _, tenant := range m.tenants {
		for ownCode, rows := range tenant.codes {
			refers := func(r modelRow) bool {
				return ownCode == code && r.overrides != uuid.Nil || r.underBaseline && r.parent == code
			}
			if slices.ContainsFunc(rows, refers) {
				return true
			}
		}
		if slices.Contains(tenant.selected, code) {
			return true
		}
	}
	return false
}
