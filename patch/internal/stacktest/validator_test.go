package stacktest

import (
	"errors"
	"slices"
	"testing"

	"github.com/go-playground/validator/v10"

	"github.com/acuan/acuan/patch"
)

func TestAValidatorsRulesApplyToTheValue(t *testing.T) {
	type address struct {
		Zip patch.Field[string] `validate:"omitempty,len=5"`
	}
	type person struct {
		ID    patch.Field[int]            `validate:"required"`
		Name  patch.Field[string]         `validate:"omitempty,min=3"`
		Email patch.Field[string]         `validate:"omitnil,email"`
		Tags  patch.Field[[]string]       `validate:"omitempty,max=2,dive,alpha"`
		Marks map[string]patch.Field[int] `validate:"dive,omitempty,max=9"`
		Home  patch.Field[address]
	}
	validate := validator.New()
	for body, want := range map[string][]string{
		`{"ID":0}`: nil,
		`{"ID":1,"Name":null,"Email":null,"Tags":null,"Marks":{"a":null},"Home":null}`:             nil,
		`{"ID":1,"Name":"Ani","Email":"a@example.com","Tags":["a"],"Home":{"Zip":"16111"}}`:        nil,
		`{"ID":null,"Name":"","Email":"a","Tags":["a","1"],"Marks":{"a":10},"Home":{"Zip":"161"}}`: {"ID", "Name", "Email", "Tags[1]", "Marks[a]", "Zip"},
		`{}`: {"ID"},
	} {
		p, err := patch.Parse[person]([]byte(body))
		if err != nil {
			t.Fatal(err)
		}
		failures, _ := errors.AsType[validator.ValidationErrors](validate.Struct(p))
		var got []string
		for _, failure := range failures {
			got = append(got, failure.Field())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %v failed, want %v", body, got, want)
		}
	}
}
