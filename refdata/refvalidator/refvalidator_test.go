package refvalidator_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/go-playground/validator/v10"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/refvalidator"
)

type Invoice struct {
	Currency string   `validate:"refdata=currency"`
	Units    []string `validate:"dive,refdata=unit_of_measure"`
}

func Example() {
	codes, err := contribution.StaticPort(samples.Module()) // in production, the Service
	if err != nil {
		log.Fatal(err)
	}
	validate := validator.New()
	if err := refvalidator.Register(validate, codes); err != nil {
		log.Fatal(err)
	}
	ctx := refvalidator.WithTenant(context.Background(), "acme")
	fmt.Println(refvalidator.Struct(ctx, validate, Invoice{Currency: "IDR", Units: []string{"kg", "bushel"}}))
	// Output: Key: 'Invoice.Units[1]' Error:Field validation for 'Units[1]' failed on the 'refdata' tag
}

type codesFunc func(tenant string, check refdata.Check) (refdata.Verdict, error)

func (f codesFunc) Validate(_ context.Context, tenant string, check refdata.Check) (refdata.Verdict, error) {
	return f(tenant, check)
}

func TestStoreFailureBlamesNoField(t *testing.T) {
	validate, day := validator.New(), refdata.Day(2025, 12, 15)
	err := refvalidator.Register(validate, codesFunc(func(tenant string, check refdata.Check) (refdata.Verdict, error) {
		if tenant != "acme" || check.AsOf != day {
			t.Errorf("asked for %q, %v", tenant, check)
		}
		if check.ValueSet == "currency" {
			return refdata.Verdict{}, refdata.ErrUnavailable
		}
		return refdata.Verdict{Valid: true}, nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	invoice := Invoice{Currency: "IDR", Units: []string{"kg"}}
	err = refvalidator.Struct(refvalidator.WithAsOf(refvalidator.WithTenant(t.Context(), "acme"), day), validate, invoice)
	if _, blamed := errors.AsType[validator.ValidationErrors](err); blamed || !errors.Is(err, refdata.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	if refvalidator.Struct(t.Context(), validate, invoice) == nil {
		t.Error("validated without a tenant")
	}
}

// withSamples returns a validator that knows the sample lists, and a tenant's context.
func withSamples(t *testing.T) (context.Context, *validator.Validate) {
	t.Helper()
	codes, err := contribution.StaticPort(samples.Module())
	if err != nil {
		t.Fatal(err)
	}
	validate := validator.New()
	if err := refvalidator.Register(validate, codes); err != nil {
		t.Fatal(err)
	}
	return refvalidator.WithTenant(t.Context(), "acme"), validate
}

func TestAMistypedSetBlamesNoField(t *testing.T) {
	ctx, validate := withSamples(t)
	err := refvalidator.Struct(ctx, validate, struct {
		Currency string `validate:"refdata=curency"`
	}{"IDR"})
	_, blamed := errors.AsType[validator.ValidationErrors](err)
	if blamed || !errors.Is(err, refvalidator.ErrNotChecked) || !strings.Contains(err.Error(), `"curency"`) {
		t.Errorf("got %v, want an error that names the set and blames no field", err)
	}
}

func TestTheTagJudgesWhatAPatchSends(t *testing.T) {
	type invoicePatch struct {
		Currency patch.Field[string] `validate:"omitempty,refdata=currency"`
	}
	ctx, validate := withSamples(t)
	for currency, wantValid := range map[patch.Field[string]]bool{
		{}: true, patch.Null[string](): true, patch.Value("IDR"): true, patch.Value("ZZZ"): false, patch.Value(""): false,
	} {
		err := refvalidator.Struct(ctx, validate, invoicePatch{currency})
		_, blamed := errors.AsType[validator.ValidationErrors](err)
		if wantValid && err != nil || !wantValid && !blamed {
			t.Errorf("%+v gave %v, want it valid: %t", currency, err, wantValid)
		}
	}
}
