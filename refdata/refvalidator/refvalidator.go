// Package refvalidator adds the tag refdata to go-playground/validator:
//
//	type Invoice struct {
//		Currency string `validate:"refdata=currency"`
//	}
//
// The field passes if [refdata.Resolver.Validate] says that the context's tenant
// may use the code. [Register] the tag once, and validate with [Struct].
package refvalidator

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-playground/validator/v10"

	"github.com/acuan/acuan/refdata"
)

// Tag is the name of the validation.
const Tag = "refdata"

// Codes is a [refdata.Service], or a static port in a test.
type Codes interface {
	Validate(ctx context.Context, tenantID string, check refdata.Check) (refdata.Verdict, error)
}

type (
	tenantKey struct{}
	asOfKey   struct{}
	runKey    struct{}
)

// WithTenant names the tenant whose view counts; "" is the baseline alone.
func WithTenant(ctx context.Context, tenantID string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenantID)
}

// WithAsOf validates on a date, such as an invoice's, in place of now.
func WithAsOf(ctx context.Context, date refdata.Date) context.Context {
	return context.WithValue(ctx, asOfKey{}, date)
}

// run carries out of a validation what its functions cannot return.
type run struct {
	tenant  string
	asOf    refdata.Date
	failure error
}

// Register adds the tag to a validator. A validation function can only say yes or
// no, never "the database is down", so the tag panics unless it is reached through
// [Struct], which can.
func Register(validate *validator.Validate, codes Codes) error {
	return validate.RegisterValidationCtx(Tag, func(ctx context.Context, field validator.FieldLevel) bool {
		r, ok := ctx.Value(runKey{}).(*run)
		if !ok {
			panic("refvalidator: validate a struct with the refdata tag through refvalidator.Struct")
		}
		if r.failure == nil && field.Field().Kind() != reflect.String {
			r.failure = fmt.Errorf("refvalidator: field %s is not a string", field.StructFieldName())
		}
		if r.failure != nil {
			return false
		}
		var verdict refdata.Verdict
		verdict, r.failure = codes.Validate(ctx, r.tenant, refdata.Check{ValueSet: field.Param(), Code: field.Field().String(), AsOf: r.asOf})
		return verdict.Valid
	})
}

// Struct is validate.StructCtx for a context from [WithTenant]. Bad fields give
// [validator.ValidationErrors]. If a code could not be checked the error is the
// store's, such as [refdata.ErrUnavailable], and blames no field.
func Struct[T any](ctx context.Context, validate *validator.Validate, value T) error {
	tenant, ok := ctx.Value(tenantKey{}).(string)
	if !ok {
		return errors.New("refvalidator: the context has no tenant; use WithTenant")
	}
	r := &run{tenant: tenant}
	r.asOf, _ = ctx.Value(asOfKey{}).(refdata.Date)
	err := validate.StructCtx(context.WithValue(ctx, runKey{}, r), value)
	if r.failure != nil {
		return r.failure
	}
	return err
}
