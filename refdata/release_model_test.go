package refdata_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// A lifetime is a seeded run of releases and stewards' edits. Three properties hold in it:
// the same file twice changes nothing, a rollback restores every answer for every date, and
// an effective date changes no answer before it.
type lifetime struct {
	fixture
	random *rand.Rand
	// The last whole and the last partial list that were committed.
	whole, part *refdata.ImportInput
	checked     map[string]int // how often each property was put to the test
}

var (
	// lifetimeYears are those on which things start and end, in the past and in the future.
	lifetimeYears = []string{"2000", "2010", "2020", "2080", "2090"}
	// lifetimeDays has the days on both sides of each of them.
	lifetimeDays = []string{
		"1999-12-31", "2000-01-01", "2001-01-01", "2009-12-31", "2010-01-01", "2011-01-01", "2019-12-31", "2020-01-01", "2021-01-01",
		"2079-12-31", "2080-01-01", "2081-01-01", "2089-12-31", "2090-01-01", "2091-01-01",
	}
	lifetimeCodes = []string{"A", "B", "C", "D"}
)

func (l *lifetime) pick(choices []string) string { return choices[l.random.IntN(len(choices))] }
func (l *lifetime) oneIn(n int) bool             { return l.random.IntN(n) == 0 }
func (l *lifetime) word() string                 { return l.pick([]string{"x", "y", "z"}) }

// answers has what is in force on each of lifetimeDays, for a tenant.
func (l *lifetime) answers() (byDay []string) {
	for _, day := range lifetimeDays {
		text := ""
		for _, c := range must(l.Snapshot(l.t.Context(), "acme", set, on(day)))(l.t).Codes {
			text += fmt.Sprintf("%s=%s,%s,%d,%s ", c.Code, c.Label, c.Description, c.SortOrder, c.Metadata)
		}
		byDay = append(byDay, text)
	}
	return byDay
}

// allowRefusal fails for an error that is no refusal, since random steps often break a rule.
func (l *lifetime) allowRefusal(err error) {
	l.t.Helper()
	if _, refusal := errors.AsType[*refdata.Error](err); err != nil && (!refusal || errors.Is(err, refdata.ErrUnavailable)) {
		l.t.Fatal(err)
	}
}

func (l *lifetime) edit() {
	ctx := l.t.Context()
	code := l.pick(lifetimeCodes)
	year := l.pick(lifetimeYears)
	var err error
	switch l.random.IntN(9) {
	case 0:
		_, err = l.UpdateCode(ctx, steward, ref(code), relabel(l.word()))
	case 1:
		_, err = l.UpdateCode(ctx, steward, ref(code), refdata.CodePatch{ValidTo: patch.Value(date(year)), Metadata: patch.Value[refdata.JSON](`{"k":"mine"}`)})
	case 2:
		_, err = l.CreateCode(ctx, steward, set, refdata.CodeInput{Code: code, Labels: en("by hand"), ValidFrom: date(year)})
	case 3:
		_, err = l.DeprecateCode(ctx, steward, ref(code), retired)
	case 4:
		_, err = l.RestoreCode(ctx, steward, ref(code))
	case 5, 6:
		_, err = l.schedule(code, renameFrom(year, l.word()))
	case 7:
		_, err = l.cancel(code, l.pick(lifetimeYears[3:]))
	default:
		if base, missing := l.GetCode(ctx, ref("A")); missing == nil {
			_, err = l.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: base.ID, Code: "A", SortOrder: patch.Value[int32](9), Labels: en("ours")})
		}
	}
	l.allowRefusal(err)
}

func (l *lifetime) newList() (in refdata.ImportInput) {
	for _, code := range lifetimeCodes {
		if code != "A" && l.oneIn(4) {
			continue
		}
		e := describedEntry(code, l.word(), l.word())
		e.Metadata = patch.Value(refdata.JSON(`{"k":"` + l.word() + `"}`))
		e.Deprecated = l.oneIn(10)
		switch l.random.IntN(8) {
		case 0:
			e.ValidTo = patch.Value(date(l.pick(lifetimeYears)))
		case 1:
			e.ValidFrom = patch.Value(date(l.pick(lifetimeYears)))
		case 2:
			e.ValidTo = patch.Value(date("2009"))
			in.Codes = append(in.Codes, dated(code, l.word(), l.pick(lifetimeYears[1:]), ""))
		}
		in.Codes = append(in.Codes, e)
	}
	in.Partial = l.oneIn(5)
	in.Overwrite = l.oneIn(8)
	if l.oneIn(2) {
		in.Effective = date(l.pick(lifetimeYears))
	}
	return in
}

func (l *lifetime) newRelease() {
	in := l.newList()
	before := l.answers()
	run, err := l.DryRunImport(l.t.Context(), steward, set, in)
	if err != nil {
		refused(l.t, err, refdata.ErrInvalid)
		return
	}
	committed := l.commitAnyway(run)
	after := l.answers()
	for n, day := range lifetimeDays {
		if !in.Effective.IsZero() && day < in.Effective.String() && after[n] != before[n] {
			l.t.Fatalf("a release from %s changed %s from %q to %q", in.Effective, day, before[n], after[n])
		}
	}
	if !in.Effective.IsZero() {
		l.checked["effective"]++
	}
	switch {
	case l.oneIn(3):
		must(l.rollback(committed))(l.t)
		if restored := l.answers(); !slices.Equal(restored, before) {
			l.t.Fatalf("a rollback gave\n%q, and before there was\n%q", restored, before)
		}
		l.checked["rollback"]++
	case in.Partial:
		l.part = &in
	default:
		l.whole = &in
	}
}

func (l *lifetime) repeat(in *refdata.ImportInput) {
	if in == nil {
		return
	}
	options := in.ImportOptions
	options.Overwrite = false
	l.changesNothing(options, in.Codes...)
	l.checked["same file"]++
}

func TestRandomReleasesKeepEditsAndEarlierAnswers(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := &lifetime{fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 0)), checked: map[string]int{}}
			for range 40 {
				l.newRelease()
				for range l.random.IntN(3) {
					l.edit()
				}
				l.repeat([]*refdata.ImportInput{l.whole, l.part}[l.random.IntN(2)])
			}
			if len(l.checked) != 3 {
				t.Errorf("only these properties were put to the test: %v", l.checked)
			}
		})
	}
}
