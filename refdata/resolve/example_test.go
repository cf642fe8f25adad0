package resolve_test

import (
	"context"
	"fmt"
	"log"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/resolve"
)

func countries() *resolve.Resolver {
	code := func(code, label string, metadata reftype.JSON) reftype.CodeInput {
		return reftype.CodeInput{Code: code, Labels: []reftype.Label{{Locale: "en", Label: label}}, Metadata: metadata}
	}
	lists, err := resolve.NewStatic(resolve.Declaration{
		Module:        "places",
		ValueSetInput: reftype.ValueSetInput{Key: "currency", Name: "Currencies"},
		Codes:         []reftype.CodeInput{code("IDR", "Rupiah", ""), code("PAB", "Balboa", ""), code("USD", "US dollar", "")},
	}, resolve.Declaration{
		Module:        "places",
		ValueSetInput: reftype.ValueSetInput{Key: "country", Name: "Countries", Links: map[string]string{"currency": "currency"}},
		Codes: []reftype.CodeInput{
			code("ID", "Indonesia", `{"alpha3":"IDN","currency":"IDR"}`),
			code("PA", "Panama", `{"alpha3":"PAN","currency":["PAB","USD"]}`),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	return lists
}

func ExampleResolver_Lookup() {
	country, err := countries().Lookup(context.Background(), "acme", "country", "alpha3", "IDN", reftype.Options{})
	fmt.Println(country.Code, country.Label, err)
	// Output: ID Indonesia <nil>
}

func ExampleResolver_List_where() {
	page, err := countries().List(context.Background(), "acme", "country", reftype.ListQuery{Where: reftype.Where{"currency": "USD"}})
	fmt.Println(len(page.Items), page.Items[0].Label, err)
	// Output: 1 Panama <nil>
}

func ExampleResolver_Translate() {
	translation, err := countries().Translate(context.Background(), "acme", "country", reftype.TranslateQuery{Link: "currency", Code: "PA"})
	if err != nil {
		log.Fatal(err)
	}
	for _, currency := range translation.Codes {
		fmt.Println(currency.Label)
	}
	// Output:
	// Balboa
	// US dollar
}

func ExampleResolver_ResolveAll() {
	results, err := countries().ResolveAll(context.Background(), "acme", []reftype.Item{
		{ValueSet: "currency", Code: "IDR"},
		{ValueSet: "country", Code: "XX"},
	})
	fmt.Println(results[0].Code.Label, results[1].Reason, err)
	// Output: Rupiah unknown_code <nil>
}
