package refdata_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// wantedLinking is a set whose attribute "to" links to target, unless that is empty.
func wantedLinking(key, target string, entries ...refdata.Entry) refdata.WantedSet {
	wanted := refdata.WantedSet{
		ValueSetInput: refdata.ValueSetInput{Key: key, Name: key},
		Read:          func(refdata.ValueSet) (refdata.ImportInput, error) { return refdata.ImportInput{Codes: entries}, nil },
	}
	if target != "" {
		wanted.Links = map[string]string{"to": target}
	}
	return wanted
}

func (f fixture) applyAll(sets ...refdata.WantedSet) error {
	return errOf(f.Apply(f.t.Context(), steward, sets, refdata.ApplyOptions{}))
}

func TestSetsThatLinkToEachOtherAreAppliedInOneRun(t *testing.T) {
	f := newFixture(t)
	countries := []refdata.Entry{with("ID", `{"to":"JKT"}`)}
	cities := []refdata.Entry{with("JKT", `{"to":"ID"}`)}
	apply := func() error {
		return f.applyAll(wantedLinking("country", "city", countries...), wantedLinking("city", "country", cities...))
	}
	equal(t, apply(), nil)

	countries = append(countries, with("FR", `{"to":"PAR"}`))
	cities = append(cities, with("PAR", `{"to":"FR"}`))
	equal(t, apply(), nil)
	equal(t, codesOf(must(f.Translate(t.Context(), "", "country", refdata.TranslateQuery{Link: "to", Code: "FR"}))(t).Codes), "PAR")

	countries = append(countries, with("IT", `{"to":"ROM"}`))
	cities = append(cities, with("ROM", `{"to":"VA"}`))
	refused(t, apply(), refdata.ErrInvalid, `value set "city"`, "row 3", `"VA"`)
	equal(t, must(f.GetValueSet(t.Context(), "country"))(t).Size, 2)
	refused(t, f.applyAll(wantedLinking("port", "nowhere", entry("A", "a"))), refdata.ErrInvalid, `value set "port"`, "does not exist")
}

func TestALinkAndTheListThatFitsItAreAppliedInOneRun(t *testing.T) {
	f := newFixture(t)
	f.create("A", "a")
	equal(t, f.applyAll(wantedLinking(mapped, "", with("M", `{"to":"typo"}`))), nil)
	refused(t, f.applyAll(wantedLinking(mapped, set, with("M", `{"to":"typo"}`))), refdata.ErrInvalid, `"typo"`)
	equal(t, f.applyAll(wantedLinking(mapped, set, with("M", `{"to":"A"}`))), nil)
}

func TestADryRunThatDeclaresALinkChecksTheStoredCodes(t *testing.T) {
	f := newLinkedFixture(t)
	f.create("A", "a")
	must(f.CreateCode(t.Context(), steward, mapped, linking("M", `{"also":"typo"}`)))(t)
	in := refdata.ImportInput{Codes: []refdata.Entry{with("N", `{"also":"A"}`)}}
	in.Links = refdata.NewLinks(map[string]string{"also": set})
	refused(t, errOf(f.DryRunImport(t.Context(), steward, mapped, in)), refdata.ErrInvalid, `code "M" links to "typo"`)
}

func TestATenantsRollbackWaitsForALinkThatIsBeingDeclared(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	i := f.importer(acme)
	target := i.loadOwn(entry("X", "x"))
	must(f.CreateTenantCode(ctx, acme, ownLinking("M", `{"also":"X"}`)))(t)

	tx := must(f.pool.Begin(ctx))(t)
	defer func() { _ = tx.Rollback(ctx) }()
	links := refdata.NewLinks(map[string]string{"also": set})
	must(f.WithTx(tx).UpdateValueSet(ctx, steward, mapped, refdata.ValueSetPatch{Links: patch.Value(links)}))(t)
	rolledBack := make(chan error, 1)
	go func() {
		rolledBack <- pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
			return errOf(i.WithTx(tx).RollbackImport(ctx, acme, refdata.ImportRef{ValueSet: set, ID: target.ID}))
		})
	}()
	eventually(t, "the rollback waits or ends", func() bool {
		return len(rolledBack) > 0 || f.count("pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()") > 0
	})
	equal(t, tx.Commit(ctx), nil)
	refused(t, <-rolledBack, refdata.ErrReferenced, "X")
}
