package contribution_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/refdatatest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var steward = refdata.Actor{TenantID: "acme", Subject: "steward"}

// must(call())(t) is the call's value, or ends the test with its error. Go lets
// no other argument stand beside a call with two results, so t comes after.
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func newService(t *testing.T) *refdata.Service {
	t.Parallel()
	return refdatatest.New(t)
}

func TestSyncIsSafeToRepeatAndAnswersLikeTheStaticPort(t *testing.T) {
	service, ctx := newService(t), t.Context()
	due := func() bool {
		return slices.ContainsFunc(must(contribution.Plan(ctx, service, samples.Module()))(t), refdata.SyncReport.Changed)
	}
	if !due() {
		t.Error("no sync is due on an empty database")
	}
	must(contribution.Sync(ctx, service, samples.Module()))(t)
	must(contribution.Sync(ctx, service, samples.Module()))(t)
	events := must(service.ListEvents(ctx, refdata.Viewer{}, refdata.EventQuery{}))(t).Items
	if due() || len(events) != 3 || events[0].Type != refdata.EventValueSetSynced {
		t.Errorf("after two syncs: due %t, events %v", due(), events)
	}
	static := must(contribution.StaticPort(samples.Module()))(t)
	for _, set := range samples.Module().ValueSets {
		stored := must(service.Snapshot(ctx, "acme", set.Key, refdata.Options{Locale: "id"}))(t)
		declared := must(static.Snapshot(ctx, "acme", set.Key, refdata.Options{Locale: "id"}))(t)
		// Ids and the revision's check are of one database.
		if !strings.HasPrefix(stored.Revision, declared.Revision+"_") {
			t.Errorf("the stored revision is %q, and the declared %q", stored.Revision, declared.Revision)
		}
		declared.Revision = stored.Revision
		for i := range stored.Codes {
			declared.Codes[i].Revision = stored.Revision
			declared.Codes[i].CodeID = stored.Codes[i].CodeID
		}
		if !reflect.DeepEqual(stored, declared) {
			t.Errorf("stored %v\ndeclared %v", stored, declared)
		}
	}
}

func TestSyncFollowsTheDeclarationAndLeavesTheRestAlone(t *testing.T) {
	service, ctx := newService(t), t.Context()
	must(service.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "fiscal_calendar", Name: "Ours"}))(t)
	module := samples.Module()
	if reports := must(contribution.Sync(ctx, service, module))(t); reports[2].OwnedBy != "reference_data" || reports[2].Changed() {
		t.Errorf("a steward's set: %+v", reports[2])
	}
	labels := []refdata.Label{{Locale: "en", Label: "Pound"}}
	must(service.CreateCode(ctx, steward, "currency", refdata.CodeInput{Code: "GBP", Labels: labels}))(t)

	currency := &module.ValueSets[0]
	currency.Name = "Money"
	currency.Codes[1].Labels = currency.Codes[1].Labels[:1]
	currency.Codes = append(currency.Codes[1:], refdata.CodeInput{Code: "GBP", Labels: labels})
	report := must(contribution.Sync(ctx, service, module))(t)[0]
	if got := fmt.Sprint(report.SetUpdated, report.Diff.ToUpdate, report.Diff.ToDeprecate, report.Diff.Conflicts); got != "true [USD] [IDR] [GBP]" {
		t.Errorf("report: %s", got)
	}
	if _, err := service.ResolveCode(ctx, "", "currency", "IDR", refdata.Options{}); !errors.Is(err, refdata.ErrNotFound) {
		t.Errorf("a dropped code: %v", err)
	}
	if then := must(service.Snapshot(ctx, "", "currency", refdata.Options{Revision: "1"}))(t); then.Name != "Currency" || len(then.Codes) != 5 {
		t.Errorf("the first version: %+v", then)
	}
}

func TestWhatIsDeclaredRefusesEdits(t *testing.T) {
	service, ctx := newService(t), t.Context()
	module := samples.Module()
	must(contribution.Sync(ctx, service, module))(t)
	usd := refdata.CodeRef{ValueSet: "currency", Code: "USD"}
	_, patched := service.UpdateCode(ctx, steward, usd, refdata.CodePatch{})
	_, deprecated := service.DeprecateCode(ctx, steward, usd, refdata.Deprecation{Reason: "r"})
	_, renamed := service.UpdateValueSet(ctx, steward, "currency", refdata.ValueSetPatch{Name: patch.Value("x")})
	for _, err := range []error{patched, deprecated, renamed} {
		if !errors.Is(err, refdata.ErrDescriptorManaged) {
			t.Errorf("got %v", err)
		}
	}
	must(service.SelectCodes(ctx, steward, "currency", []string{"USD"}))(t)
	module.ValueSets[0].OverridePolicy = refdata.PolicyNone
	if _, err := contribution.Sync(ctx, service, module); !errors.Is(err, refdata.ErrInvalid) {
		t.Errorf("narrowing a policy in use: %v", err)
	}
}

func TestSyncRefusesASchemaThatAStoredCodeBreaks(t *testing.T) {
	service := newService(t)
	labels := []refdata.Label{{Locale: "en", Label: "A label"}}
	module := contribution.Module{Name: "billing", ValueSets: []contribution.ValueSet{{
		Key: "unit", Name: "Units", Codes: []refdata.CodeInput{{Code: "KG", Labels: labels}, {Code: "DROPPED", Labels: labels}},
	}}}
	must(contribution.Sync(t.Context(), service, module))(t)
	must(service.CreateCode(t.Context(), steward, "unit", refdata.CodeInput{Code: "SACK", Labels: labels}))(t)

	unit := &module.ValueSets[0]
	unit.ValidationSchema = `{"required":["symbol"]}`
	unit.Codes = []refdata.CodeInput{{Code: "KG", Labels: labels, Metadata: `{"symbol":"kg"}`}}
	_, err := contribution.Sync(t.Context(), service, module)
	if !errors.Is(err, refdata.ErrInvalid) || !strings.Contains(err.Error(), "SACK") || strings.Contains(err.Error(), "DROPPED") {
		t.Fatalf("got %v, want a refusal that names SACK alone", err)
	}
	sack := refdata.CodeRef{ValueSet: "unit", Code: "SACK"}
	must(service.UpdateCode(t.Context(), steward, sack, refdata.CodePatch{Metadata: patch.Value[refdata.JSON](`{"symbol":"sk"}`)}))(t)
	must(contribution.Sync(t.Context(), service, module))(t)
}
