package refdata_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/migrations"
)

// openTerms gives the examples a Service with a value set "terms" and a code NET30.
func openTerms(ctx context.Context) (*refdata.Service, *pgxpool.Pool, func()) {
	pool, drop := pgtest.Open(migrations.Migrate)
	service := orPanic(refdata.New(ctx, pool, refdata.Config{}))
	orPanic(service.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "terms", Name: "Payment terms", OverridePolicy: refdata.PolicyExtendAndOverride}))
	orPanic(service.CreateCode(ctx, steward, "terms", refdata.CodeInput{Code: "NET30", Labels: []refdata.Label{{Locale: "en", Label: "Net 30 days"}}}))
	return service, pool, func() {
		service.Close()
		drop()
	}
}

func Example() {
	ctx := context.Background()
	service, _, done := openTerms(ctx)
	defer done()

	net30 := orPanic(service.GetCode(ctx, refdata.CodeRef{ValueSet: "terms", Code: "NET30"}))
	orPanic(service.CreateTenantCode(ctx, refdata.Actor{TenantID: "acme", Subject: "ani"}, refdata.TenantCodeInput{
		ValueSet: "terms", Code: "NET30", BaseCodeID: net30.ID,
		Labels: []refdata.Label{{Locale: "en", Label: "Our usual terms"}},
	}))

	var port refdata.ReferenceDataPort = service
	for _, tenant := range []string{"acme", "globex"} {
		fmt.Println(tenant, orPanic(port.ResolveCode(ctx, tenant, "terms", "NET30", refdata.Options{})).Label)
	}
	_, err := port.ResolveCode(ctx, "acme", "terms", "NET31", refdata.Options{})
	fmt.Println(errors.Is(err, refdata.ErrNotFound), err)
	// Output:
	// acme Our usual terms
	// globex Net 30 days
	// true value set "terms" has no code "NET31"
}

// A document stores the revision of its answer, and can be printed again as it was.
func ExampleOptions_revision() {
	ctx := context.Background()
	service, _, done := openTerms(ctx)
	defer done()

	stored := orPanic(service.ResolveCode(ctx, "acme", "terms", "NET30", refdata.Options{})).Revision
	orPanic(service.UpdateCode(ctx, steward, refdata.CodeRef{ValueSet: "terms", Code: "NET30"},
		refdata.CodePatch{Labels: patch.Value([]refdata.Label{{Locale: "en", Label: "One month"}})}))

	fmt.Println(orPanic(service.ResolveCode(ctx, "acme", "terms", "NET30", refdata.Options{Revision: stored})).Label)
	// Output: Net 30 days
}

func ExampleService_DryRunImport() {
	ctx := context.Background()
	service, _, done := openTerms(ctx)
	defer done()

	run := orPanic(service.DryRunImport(ctx, steward, "terms", refdata.ImportInput{Codes: []refdata.Entry{
		{Code: "COD", Labels: []refdata.EntryLabel{{Locale: "en", Label: patch.Value("Cash on delivery")}}},
		{Code: "NET30", Labels: []refdata.EntryLabel{{Locale: "en", Label: patch.Value("30 days")}}},
	}}))
	fmt.Println("to create:", run.Diff.ToCreate, "left alone:", run.Diff.Conflicts)

	ref := refdata.ImportRef{ValueSet: "terms", ID: run.Import.ID}
	fmt.Println(orPanic(service.CommitImport(ctx, steward, ref, refdata.CommitInput{Checksum: run.Import.Checksum})).Status)
	fmt.Println(orPanic(service.RollbackImport(ctx, steward, ref)).Status)
	// Output:
	// to create: [COD] left alone: [NET30]
	// committed
	// rolled_back
}

func ExampleService_WithTx() {
	ctx := context.Background()
	service, pool, done := openTerms(ctx)
	defer done()

	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		orPanic(service.WithTx(tx).DeprecateCode(ctx, steward, refdata.CodeRef{ValueSet: "terms", Code: "NET30"}, refdata.Deprecation{Reason: "too long"}))
		return errors.New("the host's own write failed")
	})
	fmt.Println(err, orPanic(service.Validate(ctx, "acme", refdata.Check{ValueSet: "terms", Code: "NET30"})).Valid)
	// Output: the host's own write failed true
}

func ExampleResolver_Search() {
	ctx := context.Background()
	service, _, done := openTerms(ctx)
	defer done()

	for _, found := range orPanic(service.Search(ctx, "acme", "terms", refdata.SearchQuery{Text: "30 DAYS"})).Items {
		fmt.Println(found.Code, found.Label)
	}
	// Output: NET30 Net 30 days
}

func ExampleService_Subscribe() {
	ctx := context.Background()
	service, _, done := openTerms(ctx)
	defer done()

	for event, err := range service.Subscribe(ctx, refdata.Viewer{TenantID: "acme"}, refdata.EventQuery{}) {
		if err == nil && event.Type == refdata.EventCodeCreated {
			fmt.Println(event.ValueSet, event.Payload.Code) // store event.Cursor to resume here
			break
		}
	}
	// Output: terms NET30
}

// orPanic keeps the examples short. A real program handles the error.
func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
