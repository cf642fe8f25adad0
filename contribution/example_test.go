package contribution_test

import (
	"context"
	"fmt"
	"log"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/refdata"
)

func ExampleStaticPort() {
	billing := contribution.Module{Name: "billing", ValueSets: []contribution.ValueSet{{
		Key: "invoice_status", Name: "Invoice status",
		Codes: []refdata.CodeInput{
			{Code: "paid", Labels: []refdata.Label{{Locale: "en", Label: "Paid"}, {Locale: "id", Label: "Lunas"}}},
		},
	}}}
	port, err := contribution.StaticPort(billing)
	if err != nil {
		log.Fatal(err)
	}
	paid, err := port.ResolveCode(context.Background(), "acme", "invoice_status", "paid", refdata.Options{Locale: "id-ID"})
	fmt.Println(paid.Label, paid.Locale, err)
	// Output: Lunas id <nil>
}

func ExampleCheck() {
	status := contribution.ValueSet{Key: "status", Name: "Status", Codes: []refdata.CodeInput{{Code: "open"}}}
	fmt.Println(contribution.Check(
		contribution.Module{Name: "billing", ValueSets: []contribution.ValueSet{status}},
		contribution.Module{Name: "support", ValueSets: []contribution.ValueSet{{Key: "status", Codes: status.Codes}}},
	))
	// Output:
	// module "billing", value set "status": row 1: labels.en: a label in the set's default locale is required
	// module "support", value set "status": key: is already declared by module "billing"
	// module "support", value set "status": name: must not be blank
	// module "support", value set "status": row 1: labels.en: a label in the set's default locale is required
}
