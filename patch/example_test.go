package patch_test

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/acuan/acuan/patch"
)

type Item struct {
	Name  string
	Note  *string
	Stock int32
}

type ItemPatch struct {
	Name  patch.Field[string] `json:"name,omitzero" patch:"notnull"`
	Note  patch.Field[string] `json:"note,omitzero"`
	Stock patch.Field[int32]  `json:"stock,omitzero"`
}

func Example() {
	item := Item{Name: "Bolt", Note: new("zinc plated"), Stock: 40}

	p, err := patch.Parse[ItemPatch]([]byte(`{"note": null, "stock": 0}`))
	if err == nil {
		err = patch.Merge(&item, p)
	}
	fmt.Printf("%+v %v\n", item, err)
	// Output: {Name:Bolt Note:<nil> Stock:0} <nil>
}

func ExampleParse() {
	_, err := patch.Parse[ItemPatch]([]byte(`{"name": null, "colour": "red", "stock": "12"}`))
	if bad, ok := errors.AsType[*patch.Error](err); ok {
		for _, fault := range bad.Faults {
			fmt.Println(fault.Field, fault.Problem)
		}
	}
	// Output:
	// name must not be null
	// colour is not a known field
	// stock must be a whole number
}

func ExampleField() {
	body, _ := json.Marshal(ItemPatch{Note: patch.Null[string](), Stock: patch.Value[int32](7)})
	fmt.Println(string(body))
	// Output: {"note":null,"stock":7}
}

func ExampleKnownPatchFields() {
	fmt.Println(patch.KnownPatchFields[ItemPatch]())
	// Output: [name note stock]
}
