package refdata_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// mapped is the key of a set whose attribute "to" links to the fixture's first set.
const mapped = "mapped"

func newLinkedFixture(t *testing.T) fixture {
	t.Helper()
	f := newFixture(t)
	must(f.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{
		Key: mapped, Name: "Mapped", OverridePolicy: refdata.PolicyExtendAndOverride, Links: map[string]string{"to": set},
	}))(t)
	return f
}

func linking(code string, metadata refdata.JSON) refdata.CodeInput {
	return refdata.CodeInput{Code: code, Labels: en(code), Metadata: metadata}
}

func ownLinking(code string, metadata refdata.JSON) refdata.TenantCodeInput {
	return refdata.TenantCodeInput{ValueSet: mapped, Code: code, Labels: en(code), Metadata: metadata}
}

func with(code string, metadata refdata.JSON) refdata.Entry {
	e := entry(code, "label of "+code)
	e.Metadata = patch.Value(metadata)
	return e
}

func setMetadata(metadata refdata.JSON) refdata.CodePatch {
	return refdata.CodePatch{Metadata: patch.Value(metadata)}
}

func (f fixture) commitTo(key string, run refdata.DryRun) (refdata.ImportRef, error) {
	ref := refdata.ImportRef{ValueSet: key, ID: run.Import.ID}
	return ref, errOf(f.CommitImport(f.t.Context(), steward, ref, refdata.CommitInput{Checksum: run.Import.Checksum}))
}

func (f fixture) dryRunOf(key string, entries ...refdata.Entry) (refdata.DryRun, error) {
	return f.DryRunImport(f.t.Context(), steward, key, refdata.ImportInput{Codes: entries})
}

func (f fixture) translated(tenant string, q refdata.TranslateQuery) string {
	q.Link = "to"
	return codesOf(must(f.Translate(f.t.Context(), tenant, mapped, q))(f.t).Codes)
}

func TestTranslateFollowsALinkBothWays(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	f.load(entry("A", "a"), entry("B", "b"), dated("old", "o", "", "2001"))
	many := must(f.CreateCode(ctx, steward, mapped, linking("many", `{"to":["B","A","B"]}`)))(t)
	must(f.CreateCode(ctx, steward, mapped, linking("one", `{"to":"A"}`)))(t)
	must(f.CreateCode(ctx, steward, mapped, linking("none", `{"to":null}`)))(t)
	must(f.CreateCode(ctx, steward, mapped, linking("stale", `{"to":"old"}`)))(t)
	f.extend(acme, "X", "x", "")
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: mapped, BaseCodeID: many.ID, Code: "many", Metadata: `{"to":"X"}`}))(t)

	for _, c := range []struct {
		tenant, code string
		reverse      bool
		want         string
	}{
		{"globex", "many", false, "B A"}, {"acme", "many", false, "X"}, {"", "none", false, ""},
		{"globex", "A", true, "many one"}, {"acme", "A", true, "one"}, {"acme", "X", true, "many"}, {"", "old", true, "stale"},
	} {
		if got := f.translated(c.tenant, refdata.TranslateQuery{Code: c.code, Reverse: c.reverse}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	translate := func(q refdata.TranslateQuery) (refdata.Translation, error) {
		return f.Translate(ctx, "globex", mapped, q)
	}
	equal(t, must(translate(refdata.TranslateQuery{Link: "to", Code: "stale"}))(t).Codes[0].Reason, refdata.ReasonExpired)
	equal(t, must(translate(refdata.TranslateQuery{Link: "to", Code: "stale", Options: on("2000")}))(t).Codes[0].Reason, "")
	refused(t, errOf(translate(refdata.TranslateQuery{Link: "to", Code: "nothing"})), refdata.ErrNotFound, "nothing")
	refused(t, errOf(translate(refdata.TranslateQuery{Link: "to", Code: "X", Reverse: true})), refdata.ErrNotFound, "X")
	refused(t, errOf(translate(refdata.TranslateQuery{Link: "too", Code: "one"})), refdata.ErrInvalid, "link", "it has to")
}

func TestRevisionOfATranslationPinsBothSets(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	f.load(entry("A", "first"), entry("B", "b"))
	must(f.CreateCode(ctx, steward, mapped, linking("M", `{"to":"A"}`)))(t)
	ofSource := must(f.Revision(ctx, "", mapped, refdata.Options{}))(t)
	must(f.UpdateCode(ctx, steward, ref("A"), relabel("second")))(t)
	at := func(revision string) refdata.Translation {
		return must(f.Translate(ctx, "", mapped, refdata.TranslateQuery{Link: "to", Code: "M", Options: refdata.Options{Revision: revision}}))(t)
	}
	before := at("")
	must(f.UpdateCode(ctx, steward, ref("A"), relabel("third")))(t)
	must(f.UpdateCode(ctx, steward, refdata.CodeRef{ValueSet: mapped, Code: "M"}, setMetadata(`{"to":"B"}`)))(t)
	must(f.UpdateValueSet(ctx, steward, mapped, refdata.ValueSetPatch{Links: patch.Null[refdata.Links]()}))(t)

	equal(t, at(before.Revision).Codes[0], before.Codes[0])
	equal(t, at(before.Revision).Revision, before.Revision)
	equal(t, at(ofSource).Codes[0].Label, "first")
}

func TestEveryWriteChecksItsLinks(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	f.create("A", "a")
	f.extend(globex, "theirs", "t", "")
	base := must(f.CreateCode(ctx, steward, mapped, linking("M", `{"to":"A"}`)))(t)
	own := must(f.CreateTenantCode(ctx, acme, ownLinking("X", `{"to":"A"}`)))(t)
	const bad = `{"to":["A","theirs"]}`
	for _, err := range []error{
		errOf(f.CreateCode(ctx, steward, mapped, linking("N", bad))),
		errOf(f.UpdateCode(ctx, steward, refdata.CodeRef{ValueSet: mapped, Code: "M"}, setMetadata(bad))),
		errOf(f.ScheduleChange(ctx, steward, mapped, "M", refdata.DatedChange{From: date("2990"), CodePatch: setMetadata(bad)})),
		errOf(f.CreateTenantCode(ctx, acme, ownLinking("Y", bad))),
		errOf(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: mapped, BaseCodeID: base.ID, Code: "M", Metadata: bad})),
		errOf(f.UpdateTenantCode(ctx, acme, own.ID, setMetadata(bad))),
		errOf(f.Sync(ctx, steward, refdata.Declaration{
			Module: "m", Codes: []refdata.CodeInput{linking("D", bad)},
			ValueSetInput: refdata.ValueSetInput{Key: "declared", Name: "D", Links: map[string]string{"to": set}},
		})),
	} {
		refused(t, err, refdata.ErrInvalid, "metadata.to", `"theirs"`, set)
	}
	must(f.CreateTenantCode(ctx, globex, ownLinking("Y", bad)))(t)
}

func TestLinkIsDeclaredOnlyWhereStoredCodesFitIt(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	declare := func(links map[string]string) error {
		return errOf(f.UpdateValueSet(ctx, steward, mapped, refdata.ValueSetPatch{Links: patch.Value(refdata.NewLinks(links))}))
	}
	must(f.CreateCode(ctx, steward, mapped, linking("M", `{"also":"A"}`)))(t)
	must(f.CreateTenantCode(ctx, acme, ownLinking("secret", `{"also":"X"}`)))(t)
	refused(t, declare(map[string]string{"also": "nowhere"}), refdata.ErrInvalid, "links", "nowhere", "does not exist")
	refused(t, declare(map[string]string{"": set}), refdata.ErrInvalid, "links")
	refused(t, declare(map[string]string{"also": set}), refdata.ErrInvalid, `code "M" links to "A"`)
	f.create("A", "a")
	equal(t, declare(map[string]string{"also": set}).Error(), `links: a tenant's "also" holds what is not a code of value set "things"`)
	f.extend(acme, "X", "x", "")
	equal(t, declare(map[string]string{"also": set}), nil)
	equal(t, must(f.GetValueSet(ctx, mapped))(t).Links, refdata.NewLinks(map[string]string{"also": set}))
	refused(t, errOf(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "n", Name: "N", Links: map[string]string{"a": "b"}})), refdata.ErrInvalid, "links")
}

func TestRollbackLeavesNoLinkDangling(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	targets := f.load(entry("A", "a"), entry("B", "b"))
	first := must(f.commitTo(mapped, must(f.dryRunOf(mapped, with("M", `{"to":"A"}`)))(t)))(t)
	own := must(f.CreateTenantCode(ctx, acme, ownLinking("X", `{"to":"B"}`)))(t)
	refused(t, errOf(f.rollback(targets)), refdata.ErrReferenced, "A (from mapped)", "B (from a tenant's codes in mapped)")

	must(f.UpdateTenantCode(ctx, acme, own.ID, setMetadata(`{}`)))(t)
	second := must(f.commitTo(mapped, must(f.dryRunOf(mapped, with("M", `{"to":null}`)))(t)))(t)
	late := must(f.dryRunOf(mapped, with("M", `{"to":"B"}`)))(t)
	must(f.rollback(targets))(t)
	refused(t, errOf(f.commitTo(mapped, late)), refdata.ErrInvalid, `"B"`)
	refused(t, errOf(f.RollbackImport(ctx, steward, second)), refdata.ErrInvalid, `"A"`)
	f.create("A", "again")
	must(f.RollbackImport(ctx, steward, second))(t)
	must(f.RollbackImport(ctx, steward, first))(t)
}

func TestSetLinksToItself(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	must(f.UpdateValueSet(ctx, steward, set, refdata.ValueSetPatch{Links: patch.Value(refdata.NewLinks(map[string]string{"see": set}))}))(t)
	loaded := f.load(with("A", `{"see":"B"}`), with("B", `{"see":"A"}`))
	must(f.CreateCode(ctx, steward, set, linking("C", `{"see":["A","C"]}`)))(t)
	refused(t, errOf(f.rollback(loaded)), refdata.ErrReferenced, "A (from things)")
	must(f.UpdateCode(ctx, steward, ref("C"), setMetadata(`{}`)))(t)
	must(f.rollback(loaded))(t)
}

func TestOfALinkAndARollbackAtOnceOnlyOneSucceeds(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	for round := range 20 {
		target := fmt.Sprint("T", round)
		metadata := refdata.JSON(`{"to":"` + target + `"}`)
		loaded := f.load(entry(target, "t"))
		var linkErr, rollbackErr error
		var both sync.WaitGroup
		both.Go(func() { rollbackErr = errOf(f.rollback(loaded)) })
		both.Go(func() {
			if round%2 == 0 {
				linkErr = errOf(f.CreateCode(ctx, steward, mapped, linking(target, metadata)))
			} else {
				linkErr = errOf(f.CreateTenantCode(ctx, acme, ownLinking(target, metadata)))
			}
		})
		both.Wait()
		linked := linkErr == nil && errors.Is(rollbackErr, refdata.ErrReferenced)
		rolledBack := rollbackErr == nil && errors.Is(linkErr, refdata.ErrInvalid)
		if !linked && !rolledBack {
			t.Fatalf("the link gave %v, and the rollback %v", linkErr, rollbackErr)
		}
	}
}

func TestRollbackWaitsForALinkThatIsNotCommittedYet(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	loaded := f.load(entry("A", "a"))
	tx := must(f.pool.Begin(ctx))(t)
	defer func() { _ = tx.Rollback(ctx) }()
	must(f.WithTx(tx).CreateCode(ctx, steward, mapped, linking("M", `{"to":"A"}`)))(t)
	f.create("B", "other writes to the target do not wait")
	rolledBack := make(chan error)
	go func() {
		rolledBack <- pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
			return errOf(f.WithTx(tx).RollbackImport(ctx, steward, refdata.ImportRef{ValueSet: set, ID: loaded.ID}))
		})
	}()
	eventually(t, "the rollback waits", func() bool {
		return f.count("pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()") > 0
	})
	equal(t, tx.Commit(ctx), nil)
	refused(t, <-rolledBack, refdata.ErrReferenced, "A")
}

func TestOldSnapshotLeavesNoLinkDangling(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	inOldSnapshot := func(meanwhile func(), write func(*refdata.Service) error) error {
		return pgx.BeginTxFunc(ctx, f.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
			must(tx.Exec(ctx, "SELECT FROM acuan.codes"))(t)
			meanwhile()
			return write(f.WithTx(tx))
		})
	}
	loaded := f.load(entry("A", "a"))
	err := inOldSnapshot(func() { must(f.rollback(loaded))(t) }, func(s *refdata.Service) error {
		return errOf(s.CreateCode(ctx, steward, mapped, linking("M", `{"to":"A"}`)))
	})
	refused(t, err, refdata.ErrInvalid, `"A"`)

	loaded = f.load(entry("B", "b"))
	err = inOldSnapshot(func() { must(f.CreateTenantCode(ctx, acme, ownLinking("X", `{"to":"B"}`)))(t) }, func(s *refdata.Service) error {
		return errOf(s.RollbackImport(ctx, steward, refdata.ImportRef{ValueSet: set, ID: loaded.ID}))
	})
	refused(t, err, refdata.ErrReferenced, "B")

	err = inOldSnapshot(func() {}, func(s *refdata.Service) error {
		must(s.CreateCode(ctx, steward, set, linking("C", "")))(t)
		return errOf(s.CreateCode(ctx, steward, mapped, linking("M", `{"to":"C"}`)))
	})
	equal(t, err, nil)
}

func TestImportsCheckDeclareAndListLinks(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	f.load(entry("A", "a"), entry("B", "b"), entry("C", "c"))
	refused(t, errOf(f.dryRunOf(mapped, with("M", `{"to":"A"}`), with("N", `{"to":"Z"}`))), refdata.ErrInvalid, "row 2", "metadata.to", `"Z"`)

	in := refdata.ImportInput{Codes: []refdata.Entry{with("M", `{"to":"A","also":"B"}`)}}
	in.Links = refdata.NewLinks(map[string]string{"also": "nowhere"})
	refused(t, errOf(f.DryRunImport(ctx, steward, mapped, in)), refdata.ErrInvalid, "nowhere")
	in.Links = refdata.NewLinks(map[string]string{"to": "to", "also": set})
	refused(t, errOf(f.ImportingFor("acme").DryRunImport(ctx, acme, mapped, in)), refdata.ErrInvalid, "also", "steward")
	loaded := must(f.commitTo(mapped, must(f.DryRunImport(ctx, steward, mapped, in))(t)))(t)
	revision := must(f.Revision(ctx, "", mapped, refdata.Options{}))(t)
	equal(t, must(f.GetValueSet(ctx, mapped))(t).Links, refdata.NewLinks(map[string]string{"to": set, "also": set}))

	diff := f.dryRun(entry("A", "a"), entry("C", "c")).Diff
	equal(t, diff.LinkCount, 1)
	equal(t, diff.Links[0], refdata.CodeLink{ValueSet: mapped, Code: "M", Link: "also", Target: "B"})

	must(f.RollbackImport(ctx, steward, loaded))(t)
	then := refdata.TranslateQuery{Link: "also", Code: "M", Options: refdata.Options{Revision: revision}}
	equal(t, codesOf(must(f.Translate(ctx, "", mapped, then))(t).Codes), "B")
}

func TestTenantsImportsKeepTheirLinksWhole(t *testing.T) {
	f := newLinkedFixture(t)
	ctx := t.Context()
	own := f.ImportingFor("acme")
	check := func(key string, e refdata.Entry) (refdata.DryRun, error) {
		return own.DryRunImport(ctx, acme, key, refdata.ImportInput{Codes: []refdata.Entry{e}})
	}
	commit := func(key string, run refdata.DryRun) (refdata.ImportRef, error) {
		ref := refdata.ImportRef{ValueSet: key, ID: run.Import.ID}
		return ref, errOf(own.CommitImport(ctx, acme, ref, refdata.CommitInput{Checksum: run.Import.Checksum}))
	}
	refused(t, errOf(check(mapped, with("M", `{"to":"X"}`))), refdata.ErrInvalid, "row 1", `"X"`)
	target := must(commit(set, must(check(set, entry("X", "x")))(t)))(t)
	link := must(commit(mapped, must(check(mapped, with("M", `{"to":"X"}`)))(t)))(t)
	refused(t, errOf(own.RollbackImport(ctx, acme, target)), refdata.ErrReferenced, "X (from mapped)")
	must(own.RollbackImport(ctx, acme, link))(t)
	late := must(check(mapped, with("M", `{"to":"X"}`)))(t)
	must(own.RollbackImport(ctx, acme, target))(t)
	refused(t, errOf(commit(mapped, late)), refdata.ErrInvalid, `"X"`)
}
