package refdata_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// frozen returns the Service in a transaction that sees nothing committed from now on.
func (f fixture) frozen() *refdata.Service {
	tx := must(f.pool.BeginTx(f.t.Context(), pgx.TxOptions{IsoLevel: pgx.RepeatableRead}))(f.t)
	f.t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	must(tx.Exec(f.t.Context(), `SELECT 1`))(f.t)
	return f.WithTx(tx)
}

func TestRollbackSeesReferencesNewerThanItsSnapshot(t *testing.T) {
	f := newFixture(t)
	loaded := f.load(entry("A", "Apple"))
	old := f.frozen()
	f.extend(acme, "A1", "Gala", "A")
	_, err := old.RollbackImport(t.Context(), steward, refdata.ImportRef{ValueSet: set, ID: loaded.ID})
	refused(t, err, refdata.ErrReferenced, "A")
}

func TestTenantWriteIsNotCheckedAgainstAnOutdatedBaseline(t *testing.T) {
	f := newFixture(t)
	loaded := f.load(entry("A", "Apple"))
	old := f.frozen()
	must(f.rollback(loaded))(t)
	_, err := old.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{ValueSet: set, Code: "A1", Parent: "A", Labels: en("Gala")})
	refused(t, err, refdata.ErrUnavailable)
}

func TestTenantWriteWorksOnASnapshotThatIsCurrent(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "Apple"))
	selection := must(f.frozen().SelectCodes(t.Context(), acme, set, []string{"A"}))(t)
	equal(t, selection.Limited, true)
}

func TestASetsRulesAreNotCheckedAgainstOutdatedTenants(t *testing.T) {
	for name, change := range map[string]refdata.ValueSetPatch{
		"policy": {OverridePolicy: patch.Value(refdata.PolicyOverride)},
		"schema": {ValidationSchema: patch.Value(refdata.JSON(`{"properties":{"kin":{"type":"integer"}}}`))},
		"link":   {Links: patch.Value(refdata.NewLinks(map[string]string{"kin": set}))},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			old := f.frozen()
			must(f.CreateTenantCode(t.Context(), globex, refdata.TenantCodeInput{ValueSet: set, Code: "C", Labels: en("Cherry"), Metadata: `{"kin":"none"}`}))(t)
			_, err := old.UpdateValueSet(t.Context(), steward, set, change)
			refused(t, err, refdata.ErrUnavailable)
		})
	}
}

func TestASetsRulesChangeOnASnapshotThatIsCurrent(t *testing.T) {
	f := newFixture(t)
	f.extend(acme, "A", "Apple", "")
	current := f.frozen()
	must(current.CreateTenantCode(t.Context(), globex, refdata.TenantCodeInput{ValueSet: set, Code: "C", Labels: en("Cherry")}))(t)
	changed := must(current.UpdateValueSet(t.Context(), steward, set, refdata.ValueSetPatch{OverridePolicy: patch.Value(refdata.PolicyExtend)}))(t)
	equal(t, changed.OverridePolicy, refdata.PolicyExtend)
}
