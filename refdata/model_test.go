package refdata_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// The model is the rules of resolution and import in their plainest form: maps
// of codes with one period each, whose windows are whole years.

type modelCode struct {
	en, fr     string
	order      int32
	from, to   int // years, both included; 0 is open
	deprecated bool
	imported   bool
	override   bool
	id         uuid.UUID // of a tenant's code
}

type model struct {
	baseline map[string]modelCode
	tenants  map[string]map[string]modelCode
}

// Deprecations are made today, so they hold in the last of these years alone.
var modelYears = []int{2001, 2005, 2009, 2990}

func (m *model) resolve(tenant string, year int, locale string) (answers []string) {
	type answer struct {
		modelCode
		code string
	}
	var all []answer
	begun := func(c modelCode) bool { return c.from <= year && (!c.deprecated || year < 2990) }
	ended := func(c modelCode) bool { return c.to != 0 && c.to < year }
	for _, code := range modelCodes {
		base, inBaseline := m.baseline[code]
		own, owned := m.tenants[tenant][code]
		switch owned = owned && begun(own); {
		case owned && ended(own):
		case owned && !own.override:
			all = append(all, answer{own, code})
		case !inBaseline || !begun(base) || ended(base):
		case owned:
			own.en, own.fr = cmp.Or(own.en, base.en), cmp.Or(own.fr, base.fr)
			all = append(all, answer{own, code})
		default:
			all = append(all, answer{base, code})
		}
	}
	slices.SortStableFunc(all, func(a, b answer) int { return cmp.Compare(a.order, b.order) })
	for _, a := range all {
		label := a.en
		if locale == "fr" {
			label = cmp.Or(a.fr, a.en)
		}
		answers = append(answers, a.code+"="+label)
	}
	return answers
}

var modelCodes = []string{"A", "B", "C", "D", "E"}

type simulation struct {
	fixture
	model
	random  *rand.Rand
	imports []simulatedImport
}

type simulatedImport struct {
	refdata.Import
	found, left map[string]modelCode
}

func (s *simulation) attributes() modelCode {
	word := func() string { return fmt.Sprint("w", s.random.IntN(3)) }
	c := modelCode{en: word(), order: s.random.Int32N(3), from: []int{0, 0, 2003}[s.random.IntN(3)], to: []int{0, 0, 2007}[s.random.IntN(3)]}
	if s.random.IntN(2) == 0 {
		c.fr = "f" + word()
	}
	return c
}

func (c modelCode) input(code string) refdata.CodeInput {
	year := func(y int) refdata.Date {
		if y == 0 {
			return refdata.Date{}
		}
		return date(fmt.Sprint(y))
	}
	in := refdata.CodeInput{Code: code, SortOrder: c.order, ValidFrom: year(c.from), ValidTo: year(c.to)}
	for _, l := range []refdata.Label{{Locale: "en", Label: c.en}, {Locale: "fr", Label: c.fr}} {
		if l.Label != "" {
			in.Labels = append(in.Labels, l)
		}
	}
	return in
}

func (s *simulation) editBaseline(code string) {
	ctx, next := s.t.Context(), s.attributes()
	c, exists := s.baseline[code]
	switch {
	case !exists:
		c = next
		must(s.CreateCode(ctx, steward, set, c.input(code)))
	case s.random.IntN(2) == 0:
		c.en, c.fr, c.order = next.en, next.fr, next.order
		must(s.UpdateCode(ctx, steward, ref(code), refdata.CodePatch{Labels: patch.Value(c.input(code).Labels), SortOrder: patch.Value(c.order)}))
	case c.deprecated:
		c.deprecated = false
		must(s.RestoreCode(ctx, steward, ref(code)))
	default:
		c.deprecated = true
		must(s.DeprecateCode(ctx, steward, ref(code), refdata.Deprecation{Reason: "r"}))
	}
	s.baseline[code] = c
}

func (s *simulation) editTenant(by refdata.Actor, code string) {
	ctx := s.t.Context()
	c, exists := s.tenants[by.TenantID][code]
	switch {
	case !exists:
		c = s.attributes()
		var base uuid.UUID
		if _, c.override = s.baseline[code]; c.override {
			if base = s.get(code).ID; c.fr != "" {
				c.en = ""
			}
		}
		in := c.input(code)
		c.id = must(s.CreateTenantCode(ctx, by, refdata.TenantCodeInput{
			ValueSet: set, BaseCodeID: base, Code: code, Labels: in.Labels, SortOrder: patch.Value(c.order), ValidFrom: in.ValidFrom, ValidTo: in.ValidTo,
		})).ID
	case c.deprecated:
		c.deprecated = false
		must(s.RestoreTenantCode(ctx, by, c.id))
	case s.random.IntN(2) == 0:
		c.order = s.random.Int32N(3)
		must(s.UpdateTenantCode(ctx, by, c.id, refdata.CodePatch{SortOrder: patch.Value(c.order)}))
	default:
		c.deprecated = true
		must(s.DeprecateTenantCode(ctx, by, c.id, "r"))
	}
	s.tenants[by.TenantID][code] = c
}

func (s *simulation) importList() {
	found := maps.Clone(s.baseline)
	var entries []refdata.Entry
	for i, code := range modelCodes {
		c, exists := s.baseline[code]
		listed := i == 0 || s.random.IntN(3) > 0
		label := s.attributes().en
		if listed && (!exists || c.imported) {
			entries = append(entries, entry(code, label))
		}
		switch {
		case exists && !c.imported:
		case listed:
			c.en, c.deprecated, c.imported = label, false, true
			s.baseline[code] = c
		case exists:
			c.deprecated = true
			s.baseline[code] = c
		}
	}
	if len(entries) == 0 {
		s.baseline = found
		return
	}
	s.imports = append(s.imports, simulatedImport{s.release(overwrite, entries...), found, maps.Clone(s.baseline)})
}

func (s *simulation) rollBack() {
	at := s.random.IntN(len(s.imports))
	i, next, blocked, redeprecated := s.imports[at], maps.Clone(s.baseline), false, false
	for code, left := range i.left {
		found, existed := i.found[code]
		if existed && found == left {
			continue
		}
		blocked = blocked || s.baseline[code] != left
		redeprecated = redeprecated || left.deprecated // perhaps at another time, which the model does not keep
		if next[code] = found; !existed {
			delete(next, code)
			blocked = blocked || s.tenants["acme"][code].override || s.tenants["globex"][code].override
		}
	}
	_, err := s.rollback(i.Import)
	switch {
	case err == nil && !blocked:
		s.baseline, s.imports = next, slices.Delete(s.imports, at, at+1)
	case (blocked || redeprecated) && errors.Is(err, refdata.ErrChangedSinceImport), blocked && errors.Is(err, refdata.ErrReferenced):
	default:
		s.t.Fatalf("rollback gave %v; the model says blocked=%t", err, blocked)
	}
}

func (s *simulation) step() {
	code := modelCodes[s.random.IntN(len(modelCodes))]
	switch n := s.random.IntN(10); {
	case n < 2:
		s.editBaseline(code)
	case n < 4:
		s.editTenant([]refdata.Actor{acme, globex}[n%2], code)
	case n < 7 || len(s.imports) == 0:
		s.importList()
	default:
		s.rollBack()
	}
}

func (s *simulation) checkAgainstModel(tenant string) {
	for _, year := range modelYears {
		for _, locale := range []string{"en", "fr"} {
			var got []string
			for q := (refdata.ListQuery{Options: refdata.Options{AsOf: date(fmt.Sprint(year)), Locale: locale}, Paging: refdata.Paging{Limit: 2}}); ; {
				page := must(s.List(s.t.Context(), tenant, set, q))
				for _, c := range page.Items {
					equal(s.t, s.label(tenant, c.Code, q.Options), c.Label)
					got = append(got, c.Code+"="+c.Label)
				}
				if q.Cursor = page.NextCursor; q.Cursor == "" {
					break
				}
			}
			if want := s.resolve(tenant, year, locale); !slices.Equal(got, want) {
				s.t.Fatalf("%s in %d, %s: got %v, the model says %v", tenant, year, locale, got, want)
			}
		}
	}
}

func TestRandomWritesAgreeWithTheModelAndWithTheirOwnPast(t *testing.T) {
	type recorded struct {
		tenant string
		at     time.Time
		answer refdata.Snapshot
	}
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &simulation{fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 0))}
			s.model = model{map[string]modelCode{}, map[string]map[string]modelCode{"acme": {}, "globex": {}}}
			var past []recorded
			for range 60 {
				s.step()
				if s.random.IntN(15) == 0 {
					s.fixture = node(t, s.pool, refdata.Config{}) // a cold cache holds the same in other layers
				}
				for _, tenant := range []string{"", "acme", "globex"} {
					s.checkAgainstModel(tenant)
					answer := must(s.Snapshot(t.Context(), tenant, set, refdata.Options{IncludeDeprecated: true}))
					past = append(past, recorded{tenant, time.Now().Truncate(time.Microsecond).Add(time.Nanosecond), answer})
				}
			}
			for _, reader := range []fixture{s.fixture, node(t, s.pool, refdata.Config{})} {
				for _, r := range past {
					for _, then := range []refdata.Options{{Revision: r.answer.Revision}, {KnownAt: r.at}} {
						then.IncludeDeprecated = true
						if got := must(reader.Snapshot(t.Context(), r.tenant, set, then)); !reflect.DeepEqual(got, r.answer) {
							t.Fatalf("%q with %+v:\n got %+v\nwant %+v", r.tenant, then, got, r.answer)
						}
					}
				}
			}
		})
	}
}
