package patch_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/acuan/acuan/patch"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// wantMerged applies body as a P to the T that original holds.
func wantMerged[P, T any](t *testing.T, original, body, result string) {
	t.Helper()
	before := decode[T](t, original)
	got := before
	err := apply[P](&got, body)
	if err != nil || !reflect.DeepEqual(got, decode[T](t, result)) {
		t.Errorf("%s on %s gave %+v, %v, want %s", body, original, got, err, result)
	}
	if !reflect.DeepEqual(before, decode[T](t, original)) {
		t.Errorf("%s changed an earlier copy of %s", body, original)
	}
}

// These are the cases of RFC 7396, appendix A. Each stands under the key "doc",
// so that those whose target or patch is not an object can be run as well.
func TestUntypedMapsMergeAsRFC7396Says(t *testing.T) {
	for _, c := range []struct{ original, body, result string }{
		{`{"a":"b"}`, `{"a":"c"}`, `{"a":"c"}`},
		{`{"a":"b"}`, `{"b":"c"}`, `{"a":"b","b":"c"}`},
		{`{"a":"b"}`, `{"a":null}`, `{}`},
		{`{"a":"b","b":"c"}`, `{"a":null}`, `{"b":"c"}`},
		{`{"a":["b"]}`, `{"a":"c"}`, `{"a":"c"}`},
		{`{"a":"c"}`, `{"a":["b"]}`, `{"a":["b"]}`},
		{`{"a":{"b":"c"}}`, `{"a":{"b":"d","c":null}}`, `{"a":{"b":"d"}}`},
		{`{"a":[{"b":"c"}]}`, `{"a":[1]}`, `{"a":[1]}`},
		{`["a","b"]`, `["c","d"]`, `["c","d"]`},
		{`{"a":"b"}`, `["c"]`, `["c"]`},
		{`{"a":"foo"}`, `"bar"`, `"bar"`},
		{`{"e":null}`, `{"a":1}`, `{"e":null,"a":1}`},
		{`[1,2]`, `{"a":"b","c":null}`, `{"a":"b"}`},
		{`{}`, `{"a":{"bb":{"ccc":null}}}`, `{"a":{"bb":{}}}`},
	} {
		under := func(doc string) string { return `{"doc":` + doc + `}` }
		wantMerged[byKey[any], map[string]any](t, under(c.original), under(c.body), under(c.result))
		if c.original[0] == '{' && c.body[0] == '{' {
			wantMerged[byKey[any], map[string]any](t, c.original, c.body, c.result)
		}
	}
}

type byKey[T any] = map[string]patch.Field[T]

func TestTypedMapsMergeByKey(t *testing.T) {
	type texts = map[string]string
	wantMerged[byKey[string], texts](t, `{"a":"b","b":"c"}`, `{"a":null,"c":"d"}`, `{"b":"c","c":"d"}`)
	wantMerged[byKey[string], map[status]*string](t, `{"a":"b"}`, `{"a":"c"}`, `{"a":"c"}`)
	wantMerged[byKey[string], byKey[string]](t, `{"a":"b","b":"c"}`, `{"a":null,"c":"d"}`, `{"b":"c","c":"d"}`)
	wantMerged[byKey[[]int], map[string][]int](t, `{"a":[2,3]}`, `{"a":[1]}`, `{"a":[1]}`)
	wantMerged[byKey[byKey[string]], map[string]texts](t, `{"a":{"b":"c"}}`, `{"a":{"b":"d","c":null}}`, `{"a":{"b":"d"}}`)
	wantMerged[byKey[byKey[byKey[string]]], map[string]map[string]texts](t, `{}`, `{"a":{"bb":{"ccc":null}}}`, `{"a":{"bb":{}}}`)
	wantMerged[byKey[geoPatch], map[string]*geo](t, `{"a":{"Lat":1,"Lon":2}}`, `{"a":{"Lon":3}}`, `{"a":{"Lat":1,"Lon":3}}`)

	type record struct{ Tags texts }
	type plain struct{ Tags byKey[string] }
	type nullable struct{ Tags patch.Field[byKey[string]] }
	wantMerged[plain, record](t, `{"Tags":{"a":"b"}}`, `{}`, `{"Tags":{"a":"b"}}`)
	wantMerged[plain, record](t, `{}`, `{"Tags":{"a":"b"}}`, `{"Tags":{"a":"b"}}`)
	wantMerged[nullable, record](t, `{"Tags":{"a":"b"}}`, `{"Tags":{"c":"d"}}`, `{"Tags":{"a":"b","c":"d"}}`)
	wantMerged[nullable, record](t, `{"Tags":{"a":"b"}}`, `{"Tags":null}`, `{}`)
	wantMerged[struct{ Tags patch.Field[texts] }, record](t, `{"Tags":{"a":"b"}}`, `{"Tags":{"c":"d"}}`, `{"Tags":{"c":"d"}}`)

	wantProgrammersError(t, patch.Merge(&texts{}, byKey[int]{}), "does not fit")
	wantProgrammersError(t, patch.Merge(&map[int]string{}, byKey[string]{}), "does not fit")
}
