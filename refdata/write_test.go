package refdata_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func TestBadCodesAreRefusedByField(t *testing.T) {
	f := newFixture(t)
	nested := refdata.JSON(strings.Repeat(`{"a":`, 9) + "1" + strings.Repeat("}", 9))
	for mention, in := range map[string]refdata.CodeInput{
		"code: must not be blank":       {Labels: en("a")},
		"code: must not begin":          {Code: "A ", Labels: en("a")},
		"does not print":                {Code: "A\u200bB", Labels: en("a")},
		"code: must be at most 255":     {Code: strings.Repeat("é", 256), Labels: en("a")},
		"code: must be valid UTF-8":     {Code: "\xff", Labels: en("a")},
		"labels.en: a label":            {Code: "A", Labels: []refdata.Label{{Locale: "fr", Label: "a"}}},
		"labels.en: must be at most":    {Code: "A", Labels: en(strings.Repeat("x", 1001))},
		`"de" is given twice`:           {Code: "A", Labels: append(en("a"), refdata.Label{Locale: "deu", Label: "a"}, refdata.Label{Locale: "DE", Label: "b"})},
		"validTo: must be later":        {Code: "A", Labels: en("a"), ValidFrom: date("2021"), ValidTo: date("2020")},
		"metadata: must be a JSON obj":  {Code: "A", Labels: en("a"), Metadata: `[1]`},
		"metadata: must be nested":      {Code: "A", Labels: en("a"), Metadata: nested},
		"metadata: repeats a key":       {Code: "A", Labels: en("a"), Metadata: `{"a":1,"a":2}`},
		"metadata: has the number":      {Code: "A", Labels: en("a"), Metadata: `{"a":1e9999999}`},
		"metadata: must not hold NUL":   {Code: "A", Labels: en("a"), Metadata: `{"a":"\u0000"}`},
		"metadata: must be at most 16":  {Code: "A", Labels: en("a"), Metadata: refdata.JSON(`{"a":"` + strings.Repeat("x", 16<<10) + `"}`)},
		"metadata: must be one JSON ob": {Code: "A", Labels: en("a"), Metadata: `{"a":1}{}`},
	} {
		refused(t, errOf(f.CreateCode(t.Context(), steward, set, in)), refdata.ErrInvalid, mention)
	}
	equal(t, f.version(), 1)
	f.create("01", "one")
	f.create("1", "another")
	const exact = `{"big":9007199254740993,"note":"select one from the list","rate":1.10e2}`
	must(f.UpdateCode(t.Context(), steward, ref("1"), refdata.CodePatch{Metadata: patch.Value[refdata.JSON](exact)}))(t)
	equal(t, f.get("1").Metadata, exact)
}

func TestSchemaHoldsOnEveryPath(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	must(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{
		Key: "strict", Name: "S", OverridePolicy: refdata.PolicyExtendAndOverride,
		ValidationSchema: `{"required":["n"],"properties":{"n":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"integer"}}}`,
	}))(t)
	base := must(f.CreateCode(ctx, steward, "strict", refdata.CodeInput{Code: "A", Labels: en("a"), Metadata: `{"n":1}`}))(t)
	own := must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: "strict", Code: "A", BaseCodeID: base.ID, Metadata: `{"other":1}`}))(t)
	must(f.UpdateTenantCode(ctx, acme, own.ID, relabel("mine")))(t)
	wrong := refdata.CodePatch{Metadata: patch.Value[refdata.JSON](`{"n":"one"}`)}
	for _, err := range []error{
		errOf(f.CreateCode(ctx, steward, "strict", refdata.CodeInput{Code: "B", Labels: en("b")})),
		errOf(f.UpdateCode(ctx, steward, refdata.CodeRef{ValueSet: "strict", Code: "A"}, wrong)),
		errOf(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: "strict", Code: "X", Labels: en("x")})),
		errOf(f.UpdateTenantCode(ctx, acme, own.ID, wrong)),
		errOf(f.DryRunImport(ctx, steward, "strict", refdata.ImportInput{Codes: numbered(1)})),
	} {
		refused(t, err, refdata.ErrInvalid, "metadata: does not match", "n'")
	}
}

func TestHostileSchemasAreRefused(t *testing.T) {
	f := newFixture(t)
	doubling := `{"$ref":"#/$defs/0","$defs":{`
	for i := range 40 {
		doubling += fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	for _, schema := range []string{
		doubling + `"40":{}}}`, `{"$ref":"#"}`, `{"$ref":"other.json"}`, `{"$schema":"urn:unknown"}`,
		`{"maximum":1e9999999}`, `{"type":7}`, `{"pattern":"("}`, `[]`,
	} {
		refused(t, errOf(f.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: "k", Name: "n", ValidationSchema: refdata.JSON(schema)})),
			refdata.ErrInvalid, "validationSchema")
	}
}

func TestPatchSemantics(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	made := must(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "A", Labels: en("a"), SortOrder: 3, Metadata: `{"x":1}`, ValidTo: date("2090")}))(t)
	equal(t, must(f.UpdateCode(ctx, steward, ref("A"), refdata.CodePatch{}))(t).UpdatedAt, made.UpdatedAt)
	equal(t, f.count("acuan.journal"), 2)
	refused(t, errOf(f.UpdateCode(ctx, steward, ref("A"), refdata.CodePatch{ValidFrom: patch.Null[refdata.Date]()})), refdata.ErrInvalid, "validFrom")
	got := must(f.UpdateCode(ctx, steward, ref("A"), refdata.CodePatch{
		SortOrder: patch.Null[int32](), Metadata: patch.Null[refdata.JSON](), ValidTo: patch.Null[refdata.Date](),
	}))(t)
	equal(t, fmt.Sprintf("%d %s %t %s", got.SortOrder, got.Metadata, got.ValidTo.IsZero(), got.Labels[0].Label), "0 {} true a")
	refused(t, errOf(f.IfVersion(made.Version).UpdateCode(ctx, steward, ref("A"), relabel("stale"))), refdata.ErrStaleEdit)
	must(f.IfVersion(got.Version).UpdateCode(ctx, steward, ref("A"), relabel("current")))(t)
}

func TestSimultaneousWrites(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	own := f.override(acme, f.create("A", "a"), "mine")
	var writers sync.WaitGroup
	var created atomic.Int32
	for _, p := range []refdata.CodePatch{relabel("b"), {SortOrder: patch.Value[int32](9)}, {Metadata: patch.Value[refdata.JSON](`{"x":1}`)}} {
		writers.Go(func() { must(f.UpdateCode(ctx, steward, ref("A"), p))(t) })
		writers.Go(func() { must(f.UpdateTenantCode(ctx, acme, own.ID, p))(t) })
		writers.Go(func() {
			if _, err := f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "B", Labels: en("b")}); err == nil {
				created.Add(1)
			} else if !errors.Is(err, refdata.ErrDuplicateCode) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	equal(t, created.Load(), 1)
	for _, p := range []refdata.Period{f.get("A").Period, must(f.GetTenantCode(ctx, "acme", own.ID))(t).Period} {
		equal(t, fmt.Sprintf("%s %d %s", p.Labels[0].Label, p.SortOrder, p.Metadata), `b 9 {"x":1}`)
	}
}

func TestSuccessorStaysInTheSetAndMakesNoCycle(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	a, b := f.create("A", "a"), f.create("B", "b")
	must(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "other", Name: "O"}))(t)
	foreign := must(f.CreateCode(ctx, steward, "other", refdata.CodeInput{Code: "B", Labels: en("b")}))(t)
	must(f.DeprecateCode(ctx, steward, ref("B"), refdata.Deprecation{Reason: "r", SupersededByCodeID: a.ID}))(t)
	for _, id := range []uuid.UUID{uuid.New(), foreign.ID, a.ID, b.ID} {
		refused(t, errOf(f.DeprecateCode(ctx, steward, ref("A"), refdata.Deprecation{Reason: "r", SupersededByCodeID: id})), refdata.ErrInvalid, "supersededByCodeId")
	}
	refused(t, errOf(f.DeprecateCode(ctx, steward, ref("B"), refdata.Deprecation{Reason: "r"})), refdata.ErrAlreadyDeprecated)
	equal(t, must(f.RestoreCode(ctx, steward, ref("B")))(t).SupersededByCodeID, uuid.Nil)
	refused(t, errOf(f.RestoreCode(ctx, steward, ref("B"))), refdata.ErrNotDeprecated)
}

func TestDeprecatedSetAcceptsNothing(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	base, run := f.create("A", "a"), f.dryRun(entry("B", "b"))
	must(f.DeprecateValueSet(ctx, steward, set, "unused"))(t)
	for _, err := range []error{
		errOf(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "C", Labels: en("c")})),
		errOf(f.UpdateCode(ctx, steward, ref("A"), refdata.CodePatch{})),
		errOf(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: "A", BaseCodeID: base.ID})),
		errOf(f.SelectCodes(ctx, acme, set, []string{"A"})),
		errOf(f.commit(run)),
	} {
		refused(t, err, refdata.ErrValueSetDeprecated)
	}
	refused(t, errOf(f.UpdateValueSet(ctx, steward, set, refdata.ValueSetPatch{})), refdata.ErrNotFound)
	snapshot := must(f.Snapshot(ctx, "", set, refdata.Options{}))(t)
	same(t, []string{f.label("", "A"), string(snapshot.Status), codesOf(snapshot.Codes), f.label("", "A", refdata.Options{Revision: "2"})}, "-", "deprecated", "A", "a")
	must(f.RestoreValueSet(ctx, steward, set))(t)
	equal(t, f.label("", "A"), "a")
}

func TestPoliciesAndTenantCodeRules(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	for policy, want := range map[refdata.Policy]string{
		refdata.PolicyNone: "false false", refdata.PolicyExtend: "true false",
		refdata.PolicyOverride: "false true", refdata.PolicyExtendAndOverride: "true true",
	} {
		key := string(policy)
		must(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: key, Name: "n", OverridePolicy: policy}))(t)
		base := must(f.CreateCode(ctx, steward, key, refdata.CodeInput{Code: "A", Labels: en("a")}))(t)
		allowed := func(in refdata.TenantCodeInput) bool {
			return !errors.Is(errOf(f.CreateTenantCode(ctx, acme, in)), refdata.ErrPolicyForbids)
		}
		equal(t, fmt.Sprint(allowed(refdata.TenantCodeInput{ValueSet: key, Code: "X", Labels: en("x")}),
			allowed(refdata.TenantCodeInput{ValueSet: key, Code: "A", BaseCodeID: base.ID})), want)
	}
	page := must(f.ListValueSets(ctx, refdata.ValueSetQuery{Paging: refdata.Paging{Limit: 4}}))(t)
	equal(t, must(f.ListValueSets(ctx, refdata.ValueSetQuery{Paging: refdata.Paging{Cursor: page.NextCursor}}))(t).Items[0].Key, set)

	base := f.create("A", "a")
	must(f.DeprecateTenantCode(ctx, acme, f.override(acme, base, "mine").ID, "r"))(t)
	for code, in := range map[refdata.ErrorCode]refdata.TenantCodeInput{
		refdata.ErrNotFound:      {Code: "A", BaseCodeID: uuid.New()},
		refdata.ErrCodeMismatch:  {Code: "B", BaseCodeID: base.ID},
		refdata.ErrCodeCollides:  {Code: "A", Labels: en("a")},
		refdata.ErrDuplicateCode: {Code: "A", BaseCodeID: base.ID},
	} {
		in.ValueSet = set
		refused(t, errOf(f.CreateTenantCode(ctx, acme, in)), code)
	}
	limited := node(t, f.pool, refdata.Config{MaxTenantCodes: 1})
	refused(t, errOf(limited.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: "X", Labels: en("x")})), refdata.ErrTenantCodeLimit)
}

func TestCallersTransactionDecides(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	for _, commit := range []bool{false, true} {
		tx := must(f.pool.Begin(ctx))(t)
		inside := fixture{f.WithTx(tx), t, f.pool}
		base := inside.create("A", "a")
		refused(t, errOf(inside.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "A", Labels: en("a")})), refdata.ErrDuplicateCode)
		inside.override(acme, base, "mine")
		inside.load(under("A", "B"))
		equal(t, len(must(inside.ListCodes(ctx, set, refdata.CodeQuery{}))(t).Items), 2)
		equal(t, f.listed("acme", refdata.ListQuery{}), "")
		if !commit {
			equal(t, tx.Rollback(ctx), nil)
			equal(t, f.count("acuan.journal")+f.count("acuan.imports")+f.count("acuan.code_references"), 1)
			continue
		}
		equal(t, tx.Commit(ctx), nil)
		inside.Committed()
		same(t, []string{f.label("acme", "A"), f.label("", "B")}, "mine", "label of B")
	}
}

func TestTheLongestActorAndTenantFitTheirIndex(t *testing.T) {
	f := newFixture(t)
	incompressible := func() (text string) {
		for len(text) < 1024 {
			text += rand.Text()
		}
		return text[:1024]
	}
	by := refdata.Actor{TenantID: incompressible(), Subject: incompressible()}
	equal(t, f.extend(by, "X", "x", "").Code, "X")
	by.Subject = strings.Repeat("語", 1024)
	refused(t, errOf(f.CreateCode(t.Context(), by, set, refdata.CodeInput{Code: "A", Labels: en("a")})), refdata.ErrInvalid, "actor", "bytes")
}
