package refdata_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// A simulation makes the same random writes to a Service and to the model.
type simulation struct {
	fixture
	model
	random  *rand.Rand
	steps   int
	imports []simulatedImport
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 0))}
	s.baseline = modelLayer{}
	s.tenants = map[string]*modelTenant{}
	for _, tenant := range []string{"", "acme", "globex"} {
		s.tenants[tenant] = &modelTenant{codes: modelLayer{}}
	}
	return s
}

func pick[T any](s *simulation, choices []T) T { return choices[s.random.IntN(len(choices))] }

func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *simulation) step() {
	s.steps++
	code := pick(s, modelCodes)
	by := pick(s, []refdata.Actor{acme, globex})
	switch n := s.random.IntN(24); {
	case n >= 22 && s.baseline[code] != nil:
		s.cancelChange(code)
	case n >= 20 && s.baseline[code] != nil:
		s.scheduleChange(code)
	case n < 3 || n < 7 && s.baseline[code] == nil:
		s.addPeriod(code)
	case n < 7:
		s.editPeriod(code)
	case n < 10 || n < 13 && s.tenants[by.TenantID].codes[code] == nil:
		s.addTenantCode(by, code)
	case n < 13:
		s.editTenantCode(by, code)
	case n < 14:
		s.selectCodes(by)
	case n < 18 || len(s.imports) == 0:
		s.importList()
	default:
		s.rollBack()
	}
}

// newRow has a parent that comes before the code in the alphabet, so there is never a cycle.
func (s *simulation) newRow(code string) modelRow {
	word := func() string { return fmt.Sprint("w", s.random.IntN(3)) }
	r := modelRow{window: pick(s, modelWindows), en: word(), order: s.random.Int32N(3)}
	if s.oneIn(2) {
		r.fr = "f" + word()
	}
	if parent := pick(s, modelCodes); parent < code && s.baseline[parent] != nil {
		r.parent = parent
	}
	return r
}

func (r modelRow) labels() (labels []refdata.Label) {
	for _, l := range []refdata.Label{{Locale: "en", Label: r.en}, {Locale: "fr", Label: r.fr}} {
		if l.Label != "" {
			labels = append(labels, l)
		}
	}
	return labels
}

// expect fails unless err is the refusal that the model foresees, and reports whether the write was made.
func (s *simulation) expect(err error, isRefused bool, code refdata.ErrorCode) (made bool) {
	s.t.Helper()
	if isRefused && !errors.Is(err, code) || !isRefused && err != nil {
		s.t.Fatalf("step %d gave %v; the model says refused=%t with %s", s.steps, err, isRefused, code)
	}
	return !isRefused
}

func (s *simulation) addPeriod(code string) {
	periods := s.baseline[code]
	r := s.newRow(code)
	created, err := s.CreateCode(s.t.Context(), steward, set, refdata.CodeInput{
		Code: code, Parent: r.parent, Labels: r.labels(), SortOrder: r.order, ValidFrom: yearDate(r.from), ValidTo: yearDate(r.to),
	})
	clashes := slices.ContainsFunc(periods, func(p modelRow) bool { return p.overlaps(r.window) })
	if s.expect(err, clashes, refdata.ErrDuplicateCode) {
		r.id = created.ID
		s.baseline[code] = append(periods, r)
		slices.SortFunc(s.baseline[code], func(a, b modelRow) int { return cmp.Compare(a.from, b.from) })
	}
}

func (s *simulation) editPeriod(code string) {
	ctx := s.t.Context()
	periods := s.baseline[code]
	at := s.random.IntN(len(periods))
	r := &periods[at]
	target := refdata.CodeRef{ValueSet: set, Code: code, AsOf: yearDate(cmp.Or(r.from, 2001))}
	switch was := r.deprecated; {
	case s.oneIn(2):
		next := s.newRow(code)
		next.window, next.id, next.deprecated, next.imported = r.window, r.id, r.deprecated, r.imported
		*r = next
		must(s.UpdateCode(ctx, steward, target, refdata.CodePatch{
			Labels: patch.Value(r.labels()), SortOrder: patch.Value(r.order), Parent: patch.Value(r.parent),
		}))(s.t)
	case was != 0:
		must(s.RestoreCode(ctx, steward, target))(s.t)
		setDeprecation(periods[at:], was, 0)
	default:
		must(s.DeprecateCode(ctx, steward, target, refdata.Deprecation{Reason: "r"}))(s.t)
		covered := periods[at:]
		if at < currentPeriod(periods) {
			covered = covered[:1] // a period that is over is deprecated alone
		}
		setDeprecation(covered, 0, s.steps)
	}
}

func setDeprecation(periods []modelRow, was, becomes int) {
	for i := range periods {
		if periods[i].deprecated == was {
			periods[i].deprecated = becomes
		}
	}
}

// barred reports whether a tenant has the code in use as the other kind: extension or override.
func barred(own []modelRow, r modelRow) bool {
	return slices.ContainsFunc(own, func(other modelRow) bool {
		return other.deprecated == 0 && (other.overrides == uuid.Nil) != (r.overrides == uuid.Nil)
	})
}

func (s *simulation) addTenantCode(by refdata.Actor, code string) {
	own := s.tenants[by.TenantID].codes
	r := s.newRow(code)
	if periods := s.baseline[code]; periods != nil {
		r.overrides = pick(s, periods).id
		r.parent = ""
		r.inheritsOrder = s.oneIn(2)
		if r.fr != "" {
			r.en = ""
		}
	} else if own[code] != nil {
		s.editTenantCode(by, code)
		return
	}
	isExtension := func(r modelRow) bool { return r.overrides == uuid.Nil }
	r.underBaseline = r.parent != "" && !slices.ContainsFunc(own[r.parent], isExtension)
	in := refdata.TenantCodeInput{
		ValueSet: set, BaseCodeID: r.overrides, Code: code, Parent: r.parent, Labels: r.labels(),
		ValidFrom: yearDate(r.from), ValidTo: yearDate(r.to),
	}
	if !r.inheritsOrder {
		in.SortOrder = patch.Value(r.order)
	}
	created, err := s.CreateTenantCode(s.t.Context(), by, in)
	repeated := slices.ContainsFunc(own[code], func(other modelRow) bool { return other.overrides == r.overrides })
	if s.expect(err, repeated || barred(own[code], r), refdata.ErrDuplicateCode) {
		r.id = created.ID
		own[code] = append(own[code], r)
	}
}

func (s *simulation) editTenantCode(by refdata.Actor, code string) {
	ctx := s.t.Context()
	own := s.tenants[by.TenantID].codes[code]
	r := &own[s.random.IntN(len(own))]
	switch {
	case r.deprecated != 0:
		if s.expect(errOf(s.RestoreTenantCode(ctx, by, r.id)), barred(own, *r), refdata.ErrDuplicateCode) {
			r.deprecated = 0
		}
	case s.oneIn(3):
		r.order = s.random.Int32N(3)
		r.inheritsOrder = false
		must(s.UpdateTenantCode(ctx, by, r.id, refdata.CodePatch{SortOrder: patch.Value(r.order)}))(s.t)
	default:
		r.deprecated = s.steps
		must(s.DeprecateTenantCode(ctx, by, r.id, "r"))(s.t)
	}
}

func (s *simulation) selectCodes(by refdata.Actor) {
	tenant := s.tenants[by.TenantID]
	tenant.selected = nil
	for _, code := range modelCodes {
		if s.baseline[code] != nil && s.oneIn(2) {
			tenant.selected = append(tenant.selected, code)
		}
	}
	if tenant.selected == nil || s.oneIn(3) {
		tenant.selected = nil
		must(s.ClearSelection(s.t.Context(), by, set))(s.t)
	} else {
		must(s.SelectCodes(s.t.Context(), by, set, tenant.selected))(s.t)
	}
}
