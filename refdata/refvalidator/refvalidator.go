// Package refvalidator adds the tag refdata to go-playground/validator:
//
//	type Invoice struct {
//		Currency string `validate:"refdata=currency"`
//	}
//
// The field passes if [refdata.Resolver.Validate] says that the context's tenant
// may use the code. [Register] the tag once. Then validate with [Struct], or
// with [Bind] where a framework such as gin calls the validator itself.
package refvalidator

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/go-playground/validator/v10"

	"github.com/acuan/acuan/refdata/reftype"
)

// Tag is the name of the validation.
const Tag = "refdata"

// Codes is a [refdata.Service], or a static port in a test.
type Codes interface {
	Validate(ctx context.Context, tenantID string, check reftype.Check) (reftype.Verdict, error)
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
func WithAsOf(ctx context.Context, date reftype.Date) context.Context {
	return context.WithValue(ctx, asOfKey{}, date)
}

// ErrNotChecked means that a code could not be checked, through no fault of the sender:
// a tag names a value set that does not exist, say, or the store is down. The error also
// matches its cause, such as [reftype.ErrUnavailable].
var ErrNotChecked = errors.New("refvalidator: a code could not be checked")

// run is one validation. It carries in the tenant, and carries out the error
// that a validation function cannot return.
type run struct {
	ctx     context.Context
	tenant  string
	asOf    reftype.Date
	failure error
}

func newRun(ctx context.Context) (*run, error) {
	tenant, ok := ctx.Value(tenantKey{}).(string)
	if !ok {
		return nil, errors.New("the context has no tenant; use WithTenant")
	}
	asOf, _ := ctx.Value(asOfKey{}).(reftype.Date)
	return &run{ctx: ctx, tenant: tenant, asOf: asOf}, nil
}

// binding maps each pointer that is inside [Bind] to its run, because a framework
// gives the validator that pointer and no context.
var binding sync.Map

func findRun(ctx context.Context, field validator.FieldLevel) *run {
	if r, ok := ctx.Value(runKey{}).(*run); ok {
		return r
	}
	if top := field.Top(); top.Kind() == reflect.Pointer {
		if r, ok := binding.Load(top.Interface()); ok {
			return r.(*run)
		}
	}
	panic("refvalidator: the refdata tag needs a tenant; validate through refvalidator.Struct, or bind through refvalidator.Bind")
}

// Register adds the tag to a validator. A validation function can only say yes or
// no, never "the database is down", so the tag panics unless it is reached through
// [Struct] or [Bind], which can.
func Register(validate *validator.Validate, codes Codes) error {
	return validate.RegisterValidationCtx(Tag, func(ctx context.Context, field validator.FieldLevel) bool {
		r := findRun(ctx, field)
		if r.failure != nil {
			return false
		}
		valid, err := r.check(codes, field)
		r.failure = err
		return valid
	})
}

func (r *run) check(codes Codes, field validator.FieldLevel) (valid bool, err error) {
	if field.Field().Kind() != reflect.String {
		return false, fmt.Errorf("field %s is not a string", field.StructFieldName())
	}
	verdict, err := codes.Validate(r.ctx, r.tenant, reftype.Check{ValueSet: field.Param(), Code: field.Field().String(), AsOf: r.asOf})
	if err != nil {
		return false, err
	}
	if verdict.Reason == reftype.ReasonUnknownSet {
		return false, fmt.Errorf("the tag of field %s names the value set %q, which does not exist", field.StructFieldName(), field.Param())
	}
	return verdict.Valid, nil
}

// Struct is validate.StructCtx for a context from [WithTenant]. Bad fields give
// [validator.ValidationErrors]. If a code could not be checked, the error blames
// no field and matches [ErrNotChecked].
func Struct[T any](ctx context.Context, validate *validator.Validate, value T) error {
	r, err := newRun(ctx)
	if err != nil {
		return notChecked(err)
	}
	return r.result(validate.StructCtx(context.WithValue(ctx, runKey{}, r), value))
}

// Bind calls a framework's function that reads a request into a struct and validates
// it, and gives the tag the tenant of ctx meanwhile. Its errors are those of bind and
// of [Struct]. Under gin:
//
//	err := refvalidator.Bind(ctx, &invoice, c.ShouldBindJSON)
func Bind[T any](ctx context.Context, target *T, bind func(target any) error) error {
	if target == nil || reflect.TypeFor[T]().Kind() != reflect.Struct {
		return notChecked(fmt.Errorf("the target of Bind is a %T, want a pointer to a struct", target))
	}
	r, err := newRun(ctx)
	if err != nil {
		return notChecked(err)
	}
	binding.Store(target, r)
	defer binding.Delete(target)
	return r.result(bind(target))
}

// result prefers a failure to check to the validator's verdict, which then blames a field wrongly.
func (r *run) result(verdict error) error {
	if r.failure != nil {
		return notChecked(r.failure)
	}
	return verdict
}

func notChecked(cause error) error { return fmt.Errorf("%w: %w", ErrNotChecked, cause) }
