package patch_test

import (
	stdjson "encoding/json"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/patch"
)

func TestLibrariesRefuseANullElementInsideAStructValue(t *testing.T) {
	type size struct {
		Lengths []int
		Note    string
	}
	libraries := map[string]func([]byte, any) error{
		"encoding/json": stdjson.Unmarshal,
		"experiment":    func(body []byte, into any) error { return json.Unmarshal(body, into) },
	}
	for name, unmarshal := range libraries {
		var p struct{ Size patch.Field[size] }
		err := unmarshal([]byte(`{"Size": {"Lengths": [1, null]}}`), &p)
		if err == nil || !strings.Contains(err.Error(), "Lengths[1]") {
			t.Errorf("%s: a null in a list of numbers gave %v, %v, want an error that names it", name, p.Size, err)
		}
		if err := unmarshal([]byte(`{"Size": {"Lengths": null, "Note": null}}`), &p); err != nil {
			t.Errorf("%s: nulls in plain fields were refused: %v", name, err)
		}
	}
}
