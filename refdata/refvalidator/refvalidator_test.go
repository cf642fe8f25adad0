package refvalidator_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/go-playground/validator/v10"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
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
