package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"
	"github.com/go-playground/validator/v10/non-standard/validators"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata/refvalidator"
)

// embedded stands in the validator's paths for a struct that has no name in JSON.
const embedded = "~"

func newValidator(codes refvalidator.Codes) (*validator.Validate, error) {
	v := validator.New()
	v.RegisterTagNameFunc(func(f reflect.StructField) string {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		return cmp.Or(name, embedded)
	})
	v.RegisterAlias("nonnegative", "startsnotwith=-")
	v.RegisterAlias("date", "datetime=2006-01-02,startsnotwith=0000")
	return v, errors.Join(v.RegisterValidation("notblank", validators.NotBlank), refvalidator.Register(v, codes))
}

// problems words each validate tag; ? is its parameter.
var problems = map[string]string{
	"required":    "is required",
	"notblank":    "must not be blank",
	"nonnegative": "must not be negative",
	"ne":          "must not be ?",
	"min":         "must be at least ?",
	"max":         "must be at most ?",
	"oneof":       "must be one of: ?",
	"unique":      "must not repeat an entry",
	"email":       "must be an email address",
	"date":        "must be a date such as 2026-01-31",
	"refdata":     "is not a valid code of ?",
}

// parse reads the body strictly and applies B's validate tags. Bad input gives a
// *patch.Error; any other error means that a code could not be checked.
func parse[B any](r *request) (B, error) {
	body, err := patch.Parse[B](r.body)
	if err != nil {
		return body, err
	}
	err = refvalidator.Struct(refvalidator.WithTenant(r.Context(), r.tenant), r.validate, &body)
	failures, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return body, err
	}
	var bad patch.Error
	for _, f := range failures[:min(len(failures), patch.MaxFaults)] {
		_, path, _ := strings.Cut(strings.ReplaceAll(f.Namespace(), "."+embedded, ""), ".")
		problem := strings.Replace(problems[f.Tag()], "?", f.Param(), 1)
		if f.Tag() == "min" || f.Tag() == "max" {
			problem += map[reflect.Kind]string{reflect.String: " characters long", reflect.Slice: " in number"}[f.Kind()]
		}
		bad.Faults = append(bad.Faults, patch.Fault{Field: path, Problem: problem})
	}
	return body, &bad
}

func invalid(field, format string, args ...any) error {
	return &patch.Error{Faults: []patch.Fault{{Field: field, Problem: fmt.Sprintf(format, args...)}}}
}

// payload unwraps a body of exactly the two objects data and options, and reads no body as {}.
func payload(body []byte) []byte {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) == 0 {
		return []byte("{}")
	}
	if top := members(body); len(top) == 2 && top["data"].Kind() == '{' && top["options"].Kind() == '{' {
		return top["data"]
	}
	return body
}
