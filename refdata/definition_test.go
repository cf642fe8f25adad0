package refdata_test

import (
	"strings"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func (f fixture) setPolicy(policy refdata.Policy) error {
	return errOf(f.UpdateValueSet(f.t.Context(), steward, set, refdata.ValueSetPatch{OverridePolicy: patch.Value(policy)}))
}

func (f fixture) setSchema(schema refdata.JSON) error {
	return errOf(f.UpdateValueSet(f.t.Context(), steward, set, refdata.ValueSetPatch{ValidationSchema: patch.Value(schema)}))
}

func withMetadata(metadata refdata.JSON) refdata.CodePatch {
	return refdata.CodePatch{Metadata: patch.Value(metadata)}
}

func TestPolicyNarrowsOnlyAsFarAsTenantsAllow(t *testing.T) {
	f := newFixture(t)
	override := f.override(acme, f.create("A", "a"), "mine")
	f.extend(globex, "SECRET", "s", "")

	err := f.setPolicy(refdata.PolicyNone)
	refused(t, err, refdata.ErrInvalid, "overrides of A", "codes of their own (1)")
	if strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "globex") {
		t.Errorf("%q tells of another tenant", err)
	}
	refused(t, f.setPolicy("anything"), refdata.ErrInvalid, "overridePolicy")

	must(f.DeprecateTenantCode(t.Context(), acme, override.ID, "r"))(t)
	must(f.SelectCodes(t.Context(), acme, set, []string{"A"}))(t)
	refused(t, f.setPolicy(refdata.PolicyExtend), refdata.ErrInvalid, "selections (1)")
	must(f.ClearSelection(t.Context(), acme, set))(t)
	equal(t, f.setPolicy(refdata.PolicyExtend), nil)
	refused(t, errOf(f.SelectCodes(t.Context(), acme, set, []string{"A"})), refdata.ErrPolicyForbids)
	equal(t, f.setPolicy(refdata.PolicyExtendAndOverride), nil)
}

func TestSchemaChangesOnlyWhereStoredCodesMatchIt(t *testing.T) {
	const schema = `{"required":["unit"],"properties":{"unit":{"type":"string"}}}`
	f := newFixture(t)
	f.load(entry("A", "a"), entry("old", "o"))
	measured := entry("A", "a")
	measured.Metadata = patch.Value[refdata.JSON](`{"unit":"kg"}`)
	refused(t, f.setSchema(schema), refdata.ErrInvalid, `code "A"`, `code "old"`, "unit")
	refused(t, f.setSchema(`{"type":7}`), refdata.ErrInvalid, "validationSchema")
	second := f.load(measured)

	own := must(f.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{
		ValueSet: set, BaseCodeID: f.get("A").ID, Code: "A", Labels: en("mine"), Metadata: `{"unit":1}`,
	}))(t)
	refused(t, f.setSchema(schema), refdata.ErrInvalid, "overrides of A")
	must(f.UpdateTenantCode(t.Context(), acme, own.ID, withMetadata(`{}`)))(t)
	equal(t, f.setSchema(schema), nil)

	// No way back leads to a code in use that breaks the schema.
	refused(t, errOf(f.RestoreCode(t.Context(), steward, ref("old"))), refdata.ErrInvalid, `code "old"`)
	refused(t, errOf(f.rollback(second)), refdata.ErrChangedSinceImport, `code "A"`)

	must(f.UpdateValueSet(t.Context(), steward, set, refdata.ValueSetPatch{ValidationSchema: patch.Null[refdata.JSON]()}))(t)
	must(f.rollback(second))(t)
}
