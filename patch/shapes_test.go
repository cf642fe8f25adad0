package patch_test

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/patch"
)

type (
	geo      struct{ Lat, Lon float64 }
	geoPatch struct{ Lat, Lon patch.Field[float64] }
	site     struct{ Geo *geo }
	shop     struct{ Site *site }
)

// apply parses body as a P and merges it into record.
func apply[P, T any](record *T, body string) error {
	p, err := patch.Parse[P]([]byte(body))
	if err != nil {
		return err
	}
	return patch.Merge(record, p)
}

func wantProgrammersError(t *testing.T, err error, words string) {
	t.Helper()
	_, blamesSender := errors.AsType[*patch.Error](err)
	if err == nil || blamesSender || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a plain error that says %q", err, words)
	}
}

func TestANestedPatchNeedsAFieldOfTheRecord(t *testing.T) {
	type misspelt struct{ Latt patch.Field[float64] }
	for _, err := range []error{
		apply[struct{ Goe geoPatch }](&site{}, `{"Goe":{"Lat":1}}`),
		apply[struct{ Goe *geoPatch }](&site{}, `{}`),
		apply[struct{ Goe map[string]patch.Field[int] }](&site{}, `{}`),
		apply[struct{ Geo *misspelt }](&site{}, `{}`),
		apply[struct{ Geo patch.Field[misspelt] }](&site{}, `{"Geo":null}`),
	} {
		wantProgrammersError(t, err, "has no field for")
	}
}

func TestAPatchMayHoldItsFieldsAtAnyDepth(t *testing.T) {
	type shopPatch struct{ Site *struct{ Geo *geoPatch } }
	got := shop{&site{&geo{Lat: 1, Lon: 2}}}
	err := apply[shopPatch](&got, `{"Site":{"Geo":{"Lon":3}}}`)
	if want := (geo{Lat: 1, Lon: 3}); err != nil || *got.Site.Geo != want {
		t.Errorf("got %+v, %v, want %+v", *got.Site.Geo, err, want)
	}
}

func TestTypesThatHoldThemselvesMerge(t *testing.T) {
	type node struct {
		Name string
		Next *node
	}
	type nodePatch struct {
		Next *nodePatch
		Name patch.Field[string]
	}
	got := node{Name: "a"}
	err := apply[nodePatch](&got, `{"Next":{"Name":"b"}}`)
	if want := (node{"a", &node{Name: "b"}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
	err = apply[struct{ Next patch.Field[node] }](&got, `{"Next":{"Name":"c"}}`)
	if err != nil || got.Next.Name != "c" {
		t.Errorf("a plain value that holds itself gave %+v, %v", got.Next, err)
	}
}

type collections struct {
	Tags     patch.Field[map[string]string] `json:"tags"`
	Sizes    patch.Field[[][]int]           `json:"sizes"`
	Days     []time.Time                    `json:"days"`
	Hosts    []netip.Addr                   `json:"hosts"`
	Places   map[string]geo                 `json:"places"`
	Notes    []*string                      `json:"notes"`
	Free     map[string]any                 `json:"free"`
	Raw      []stdjson.RawMessage           `json:"raw"`
	ByKey    map[string]patch.Field[string] `json:"byKey"`
	Geo      *geoPatch                      `json:"geo"`
	Optional patch.Field[geoPatch]          `json:"optional"`
}

func TestANullThatWouldBeLostIsRefused(t *testing.T) {
	for body, field := range map[string]string{
		`{"tags":{"a":null}}`:      "tags.a",
		`{"sizes":[[1],[2,null]]}`: "sizes[1][1]",
		`{"days":[null]}`:          "days[0]",
		`{"hosts":[null]}`:         "hosts[0]",
		`{"places":{"a":null}}`:    "places.a",
		`{"geo":null}`:             "geo",
		`{"byKey":null}`:           "byKey",
	} {
		_, err := patch.Parse[collections]([]byte(body))
		if want := field + ": must not be null"; fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
	const kept = `{"tags":null,"sizes":[null],"notes":[null],"free":{"a":null},"raw":[null],"byKey":{"a":null},"optional":null}`
	if _, err := patch.Parse[collections]([]byte(kept)); err != nil {
		t.Errorf("nulls that their types can hold gave %v", err)
	}
}

func TestAFieldRefusesALostNullWithoutParse(t *testing.T) {
	body := []byte(`{"tags":{"null":"null","a":null}}`)
	for library, err := range map[string]error{
		"encoding/json":      stdjson.Unmarshal(body, new(collections)),
		"go-json-experiment": json.Unmarshal(body, new(collections)),
	} {
		if err == nil || !strings.Contains(err.Error(), "tags") || !strings.Contains(err.Error(), "null") {
			t.Errorf("%s: got %v, want an error that names tags", library, err)
		}
	}
	var lenient struct{ Labels patch.Field[[]label] }
	if err := stdjson.Unmarshal([]byte(`{"Labels":[{"unknown":null,"text":null}]}`), &lenient); err != nil {
		t.Errorf("encoding/json allows unknown keys, but got %v", err)
	}
}

// Written as null, it would tell the receiver to clear the field.
func TestAnAbsentFieldIsNeverWrittenAsNull(t *testing.T) {
	_, stdErr := stdjson.Marshal(geoPatch{Lat: patch.Value(1.0)})
	_, err := json.Marshal(geoPatch{Lat: patch.Value(1.0)})
	wantProgrammersError(t, stdErr, "omitzero")
	wantProgrammersError(t, err, "omitzero")
}
