package patch_test

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/patch"
)

type label struct {
	Locale string              `json:"locale" patch:"notnull"`
	Text   patch.Field[string] `json:"text,omitzero"`
}

type audit struct {
	Reason string `json:"reason"`
	Name   int    `json:"name"` // hidden by order's own
}

type colour string

func (c *colour) UnmarshalJSON(data []byte) error {
	if err := stdjson.Unmarshal(data, (*string)(c)); err != nil {
		return err
	}
	if *c != "red" {
		return errors.New("must be red")
	}
	return nil
}

// strictLabel reads itself with Parse.
type strictLabel struct{ label }

func (s *strictLabel) UnmarshalJSON(data []byte) (err error) {
	s.label, err = patch.Parse[label](data)
	return err
}

type order struct {
	audit
	Name    patch.Field[string]             `json:"name" patch:"notnull"`
	Count   patch.Field[int8]               `json:"count"`
	Size    uint16                          `json:"size"`
	ID      int64                           `json:"id,string"`
	Price   *float32                        `json:"price"`
	Open    bool                            `json:"open"`
	Labels  patch.Field[[]label]            `json:"labels"`
	ByYear  map[int]label                   `json:"byYear"`
	Pair    [2]int                          `json:"pair"`
	Blob    []byte                          `json:"blob"`
	At      patch.Field[time.Time]          `json:"at"`
	Wait    time.Duration                   `json:"wait"`
	Host    netip.Addr                      `json:"host"`
	Colour  patch.Field[colour]             `json:"colour"`
	Own     *strictLabel                    `json:"own"`
	Meta    patch.Field[stdjson.RawMessage] `json:"meta"`
	Any     any                             `json:"any"`
	Next    *order                          `json:"next"`
	ZipCode string                          `json:"zipCode,case:ignore"`
	Secret  string                          `json:"-"`
}

var bodies = map[string]string{
	`{}`:           ``,
	"\ufeff {} \n": ``,
	`{"reason":"null","id":"9007199254740993","wait":5,"zip_code":"x","count":null,"meta":{"n":1e999},"own":{"locale":"en"}}`: ``,

	``:               `body: must be a JSON object`,
	`null`:           `body: must be a JSON object`,
	`[{}]`:           `body: must be a JSON object`,
	`{} {}`:          `body: must be one JSON object with nothing after it`,
	`{"name":"a"`:    `body: is not valid JSON: it ends too early`,
	"{\n\"name\" 1}": `body: is not valid JSON at line 2, column 8: invalid character '1' after object name (expecting ':')`,

	`{"a":1,"Name":"x","Secret":"","labels":[{},{"b":{"c":1}}],"next":{"d":1}}`: `a: is not a known field; Name: is not a known field; ` +
		`Secret: is not a known field; labels[1].b: is not a known field; next.d: is not a known field`,
	`{"a\nb; c":1,"":2}`:                      `"a\nb; c": is not a known field; "": is not a known field`,
	`{"name":"a","n\u0061me":"b","name":"c"}`: `name: is given more than once`,
	`{"zipCode":"a","ZIP-CODE":"b"}`:          `ZIP-CODE: is given more than once`,
	`{"meta":{"a":[{"b":1,"b":2}]}}`:          `meta.a[0].b: is given more than once`,
	`{"byYear":{"0":{},"-0":{}}}`:             `byYear.-0: is given more than once`,

	`{"name":null}`:                `name: must not be null`,
	`{"labels":[{"locale":null}]}`: `labels[0].locale: must not be null`,
	`{"name":5,"open":"yes","price":"1","labels":{},"next":[],"blob":"!"}`: `name: must be text; open: must be true or false; ` +
		`price: must be a number; labels: must be a list; next: must be an object; blob: must be text in base64`,
	`{"count":1.5}`:             `count: must be a whole number, with no decimal point or exponent`,
	`{"count":128,"size":-1}`:   `count: must be a whole number from -128 to 127; size: must be a whole number from 0 to 65535`,
	`{"id":1}`:                  `id: must be a number in quotes`,
	`{"id":""}`:                 `id: must be a whole number`,
	`{"price":1e99}`:            `price: is too large a number`,
	`{"any":[1e999]}`:           `any[0]: is too large a number`,
	`{"pair":[1]}`:              `pair: must be a list of exactly 2`,
	`{"byYear":{"x":{}}}`:       `byYear.x: is not a valid key`,
	`{"at":"today"}`:            `at: must be a date and time such as 2026-01-31T09:00:00Z`,
	`{"host":1}`:                `host: must be text`,
	`{"colour":"blue"}`:         `colour: must be red`,
	`{"colour":1}`:              `colour: must be text`,
	`{"own":{"x":1,"text":2}}`:  `own.x: is not a known field; own.text: must be text`,
	"{\"name\":\"\xff\"}":       `name: is not valid UTF-8`,
	`{"meta":{"a":["\ud800"]}}`: `meta.a[0]: is not valid UTF-8`,
	"{\"a\xff\":1}":             "a\ufffd: is a key that is not valid UTF-8",
}

func TestParseNamesEveryFault(t *testing.T) {
	for body, want := range bodies {
		p, err := patch.Parse[order]([]byte(body))
		got := ""
		if err != nil {
			got = err.Error()
			if _, typed := errors.AsType[*patch.Error](err); !typed || !reflect.ValueOf(p).IsZero() {
				t.Errorf("%s: got %+v and a %T, want nothing and a *patch.Error", body, p, err)
			}
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestParseLimits(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(`{"reason":"\"[[","any":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`)
	}
	if _, err := patch.Parse[order](nested(patch.MaxDepth)); err != nil {
		t.Error(err)
	}
	if _, err := patch.Parse[order](nested(patch.MaxDepth + 1)); fmt.Sprint(err) != "body: is nested more than 64 levels deep" {
		t.Errorf("got %v", err)
	}
	entry := `{"` + strings.Repeat("é", 500) + `":1},`
	_, err := patch.Parse[order]([]byte(`{"labels":[` + strings.Repeat(entry, 2*patch.MaxFaults) + `{}]}`))
	bad, _ := errors.AsType[*patch.Error](err)
	if len(bad.Faults) != patch.MaxFaults+1 || len(bad.Faults[0].Field) > 120 || !strings.HasSuffix(err.Error(), "past its first 1000 faults") {
		t.Errorf("got %d faults, the first at %s", len(bad.Faults), bad.Faults[0].Field)
	}
}

func TestParseDoesNotBlameTheSenderForTheType(t *testing.T) {
	_, err := patch.Parse[struct{ C chan int }]([]byte(`{"C":1}`))
	if _, typed := errors.AsType[*patch.Error](err); err == nil || typed {
		t.Errorf("got %#v", err)
	}
}

func TestKnownPatchFieldsFollowsJSONsRules(t *testing.T) {
	type tagged struct {
		X int `json:"Tie"`
	}
	type left struct{ Both, Tie int }
	type right struct{ Both int }
	type body struct {
		left
		*right
		tagged
		Own    int `json:"own"`
		Hidden int `json:"-"`
	}
	if got := patch.KnownPatchFields[body](); !slices.Equal(got, []string{"Tie", "own"}) {
		t.Errorf("got %v", got)
	}
}

func TestFieldRoundTripsInBothLibraries(t *testing.T) {
	for name, lib := range map[string]struct {
		marshal   func(any) ([]byte, error)
		unmarshal func([]byte, any) error
	}{
		"encoding/json": {stdjson.Marshal, stdjson.Unmarshal},
		"go-json-experiment": {
			func(v any) ([]byte, error) { return json.Marshal(v) },
			func(data []byte, v any) error { return json.Unmarshal(data, v) },
		},
	} {
		const body = `{"note":null,"stock":0}`
		var p ItemPatch
		err := lib.unmarshal([]byte(body), &p)
		stock, hasStock := p.Stock.Get()
		if _, hasNote := p.Note.Get(); err != nil || !p.Name.IsAbsent() || !p.Note.IsNull() || hasNote || !hasStock || stock != 0 {
			t.Errorf("%s read %+v, %v", name, p, err)
		}
		if out, err := lib.marshal(p); string(out) != body {
			t.Errorf("%s wrote %s, %v", name, out, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for body := range bodies {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		_, err := patch.Parse[order](body)
		if err == nil {
			if !stdjson.Valid([]byte(strings.TrimPrefix(string(body), "\ufeff"))) || !utf8.Valid(body) {
				t.Error("accepted what is not JSON")
			}
			return
		}
		if bad, ok := errors.AsType[*patch.Error](err); !ok || len(bad.Faults) == 0 {
			t.Errorf("no fault was named: %v", err)
		}
		if text := err.Error(); !utf8.ValidString(text) || strings.Contains(text, "\n") || strings.Contains(text, "patch_test.") {
			t.Errorf("not fit to show: %q", text)
		}
	})
}

func BenchmarkLargeBody(b *testing.B) {
	type entry struct {
		Code   string               `json:"code"`
		Labels patch.Field[[]label] `json:"labels"`
		Order  patch.Field[int32]   `json:"order"`
	}
	type list struct{ Entries []entry }
	const one = `{"code":"11.02.03.2002","labels":[{"locale":"id","text":"Kisam"}],"order":7}`
	body := []byte(`{"Entries":[` + strings.Repeat(one+",", 99_999) + one + `]}`)
	for name, read := range map[string]func() error{
		"Parse":         func() error { _, err := patch.Parse[list](body); return err },
		"Unmarshal":     func() error { return json.Unmarshal(body, new(list)) },
		"encoding/json": func() error { return stdjson.Unmarshal(body, new(list)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
