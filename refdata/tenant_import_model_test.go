package refdata_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// tenantRun mixes a tenant's imports with its own edits and a steward's.
type tenantRun struct {
	importer
	steward fixture
	random  *rand.Rand
}

var tenantRunCodes = []string{"A", "B", "C", "D", "E"}

func (r tenantRun) word() string { return fmt.Sprint("w", r.random.IntN(3)) }

func (r tenantRun) list() (entries []refdata.Entry) {
	for n, code := range tenantRunCodes {
		if n > 0 && r.random.IntN(3) == 0 {
			continue
		}
		e := entry(code, r.word())
		e.SortOrder = []patch.Field[int32]{{}, patch.Null[int32](), patch.Value(r.random.Int32N(3))}[r.random.IntN(3)]
		e.Labels[0].Description = []patch.Field[string]{{}, patch.Null[string](), patch.Value(r.word())}[r.random.IntN(3)]
		entries = append(entries, e)
	}
	return entries
}

// edit makes one change by hand, which the rules may refuse.
func (r tenantRun) edit() {
	ctx := r.t.Context()
	code := tenantRunCodes[r.random.IntN(len(tenantRunCodes))]
	var id uuid.UUID
	if own := must(r.ListTenantCodes(ctx, "acme", set, refdata.CodeQuery{Search: code, IncludeDeprecated: true}))(r.t).Items; len(own) > 0 {
		id = own[r.random.IntN(len(own))].ID
	}
	change := refdata.CodePatch{Labels: patch.Value(described("en", r.word(), r.word())), SortOrder: patch.Value(r.random.Int32N(3))}
	var err error
	switch r.random.IntN(6) {
	case 0:
		_, err = r.steward.CreateCode(ctx, steward, set, refdata.CodeInput{Code: code, Labels: en(r.word())})
	case 1:
		_, err = r.steward.UpdateCode(ctx, steward, ref(code), change)
	case 2:
		_, err = r.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: code, Labels: en(r.word())})
	case 3:
		_, err = r.UpdateTenantCode(ctx, acme, id, change)
	case 4:
		_, err = r.DeprecateTenantCode(ctx, acme, id, "unused")
	default:
		_, err = r.RestoreTenantCode(ctx, acme, id)
	}
	if _, refusal := errors.AsType[*refdata.Error](err); err != nil && !refusal {
		r.t.Fatal(err)
	}
}

func (r tenantRun) answers() (all []refdata.ResolvedCode) {
	for _, day := range []string{"2001-01-01", "2990-01-01"} {
		for _, code := range must(r.Snapshot(r.t.Context(), "acme", set, on(day)))(r.t).Codes {
			code.Revision = ""
			all = append(all, code)
		}
	}
	return all
}

func TestATenantsSameListChangesNothingAndARollbackRestoresAll(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := newFixture(t)
			f.fruit()
			r := tenantRun{importer: f.importer(acme), steward: f, random: rand.New(rand.NewPCG(seed, 1))}
			for round := range 12 {
				list := r.list()
				before := r.answers()
				loaded := r.loadOwn(list...)
				if r.random.IntN(3) == 0 {
					equal(t, r.undo(loaded), nil)
					if after := r.answers(); !reflect.DeepEqual(after, before) {
						t.Fatalf("round %d: the rollback left\n%+v\nwant\n%+v", round, after, before)
					}
					continue
				}
				for range 3 {
					r.edit()
				}
				if again := must(r.check(refdata.ImportOptions{}, list...))(t).Diff; again.Changed() {
					t.Fatalf("round %d: the same list creates %v, updates %v and withdraws %v", round, again.ToCreate, again.ToUpdate, again.ToDeprecate)
				}
			}
		})
	}
}
