package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
)

func decoded(t *testing.T, text string) (tree any) {
	must(0, json.Unmarshal([]byte(text), &tree))(t)
	return tree
}

// eachPlace calls visit with the JSON of root, in which one value after another
// is a marker, and with the key that holds that value.
func eachPlace(root, node any, visit func(key, marked string)) {
	mark := func(key string, child any, set func(any)) {
		set("@")
		visit(key, jsonOf(root))
		set(child)
		if key != "metadata" && key != "validationSchema" { // whatever these hold is a matter of their own
			eachPlace(root, child, visit)
		}
	}
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			mark(key, node[key], func(v any) { node[key] = v })
		}
	case []any:
		mark("", node[0], func(v any) { node[0] = v })
	}
}

// No field of any body takes one of these.
var hostileValues = []string{
	`[[]]`, `1e9999999`, `-99999999999999999999999`, `0.5`, `"a\u0000b"`, "\"\xff\xfe\"", `"\ud800"`,
	`{"a":"\u0000"}`, `{"\u0000":1}`, `{"a":1e9999999}`, `{"a":1,"a":2}`,
	`"` + strings.Repeat("x", 20_000) + `"`,
	strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000),
}

func TestHostileBodiesAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	eachRoute(c, func(r route, s sample) {
		if r.limit == 0 {
			return
		}
		before := c.state()
		for _, body := range []string{`[]`, `null`, `"text"`, `7`, `{`, `{}{}`, "\x00", "\xff", `{"colour":1}`, "{\"\xff\":1}", strings.Repeat("[", 100_000)} {
			c.do(r.method, s.target, body).invalid()
		}
		if s.body != "" {
			c.do(r.method, s.target, `{"colour":1,`+s.body[1:]).invalid("colour")
			c.do(r.method, s.target, s.body[:len(s.body)-1]+","+s.body[1:]).invalid()
			tree := decoded(t, s.body)
			eachPlace(tree, tree, func(key, marked string) {
				for _, value := range hostileValues {
					got := c.do(r.method, s.target, strings.Replace(marked, `"@"`, value, 1))
					switch {
					case got.Code == 400 && (strings.Contains(got.at("error.message"), key) || len(value) > 25_000):
					case got.Code == 200 && got.at("data.results.0.valid") == "false":
					case got.Code == 200 && strings.HasPrefix(got.at("data.results.0.reason"), "unknown_"):
					case strings.Contains(r.pattern, "/layers") && (got.Code == 200 && key == "valueSet" || got.Code == 403 && key == "tenant"):
					case got.Code == 404 && key == "valueSet", got.Code == 409 && key == "checksum":
					default:
						t.Errorf("%s with %.30q for %q: %d %.300s", r.pattern, value, key, got.Code, got.Body)
					}
				}
			})
		}
		if c.state() != before {
			t.Errorf("%s: a hostile body wrote", r.pattern)
		}
	})
}

var hostileText = []string{"%00", "a%00b", "%ff%fe", "%27%3B--", "%0D%0A", "99999999999999999999999", "9223372036854775807", "-1", "1.0.zzzzzzzzzzzzz", strings.Repeat("x", 70_000), strings.Repeat("x", 5000)}

func TestHostilePathsNameNothing(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	eachRoute(c, func(r route, s sample) {
		before := c.state()
		path, query, _ := strings.Cut(s.target, "?")
		for i, name := range r.segments {
			for _, text := range hostileText {
				if segments := strings.Split(path, "/"); name[0] == '{' {
					segments[i+1] = text
					c.do(r.method, strings.Join(segments, "/")+"?"+query, s.body).notFound()
				}
			}
		}
		if c.state() != before {
			t.Errorf("%s: a hostile path wrote", r.pattern)
		}
	})
}

func TestHostileQueriesNeverFailTheServer(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	eachRoute(c, func(r route, s sample) {
		if r.permission == public {
			return
		}
		before := c.state()
		path, query, _ := strings.Cut(s.target, "?")
		c.do(r.method, path+"?"+query+"&colour=red&%ff%00=1", s.body).invalid("colour")
		for _, name := range r.query {
			others := must(url.ParseQuery(query))(t)
			others.Del(name)
			ask := func(value string) response {
				return c.do(r.method, path+"?"+others.Encode()+"&"+name+"="+value, s.body)
			}
			ask("1&" + name + "=1").invalid(name + ": is given more than once")
			for _, value := range []string{"%00", "%ff", "%zz", "100%"} {
				ask(value).invalid(name + ": ")
			}
			for _, value := range hostileText {
				got := ask(value)
				if named := strings.Contains(got.at("error.message"), name); got.Code != 200 && got.Code != 404 && (got.Code != 400 || !named) {
					t.Errorf("%s with %s=%.30s: %d %.300s", r.pattern, name, value, got.Code, got.Body)
				}
			}
		}
		if c.state() != before {
			t.Errorf("%s: a hostile query wrote", r.pattern)
		}
	})
}

func TestHostileHeadersAreRefusedOrSetAside(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	eachRoute(c, func(r route, s sample) {
		if r.permission == public {
			return
		}
		harmless := c
		for _, value := range []string{"\xff\xfe", strings.Repeat("x", 5000), "a\x00b"} {
			c.with(TenantHeader, value).do(r.method, s.target, s.body).refused(401, "AUTH_REQUIRED")
			if got := c.as(value+"/steward").do(r.method, s.target, s.body); got.Code >= 500 || got.Code == 200 && r.mutation {
				t.Errorf("%s for the tenant %.10q: %d %.300s", r.pattern, value, got.Code, got.Body)
			}
			if r.mutation {
				c.key(value).do(r.method, s.target, s.body).invalid("Idempotency-Key")
			}
			harmless = c.with(CorrelationHeader, value).with("Content-Type", value).with("If-None-Match", value)
		}
		if id := harmless.do(r.method, s.target, s.body).ok().Header().Get(CorrelationHeader); len(id) != 36 {
			t.Errorf("%s: the correlation id is %.50q, want a new UUID", r.pattern, id)
		}
	})
}

func TestHostileSchemasAreRefused(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	var doubling []string
	for i := range 60 {
		doubling = append(doubling, fmt.Sprintf(`"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1))
	}
	for _, schema := range []string{
		`{"$ref":"file://` + t.TempDir() + `/schema.json"}`, `{"$ref":"#/nothing"}`, `{"$ref":"#"}`, `{"type":"colour"}`,
		`{"pattern":"("}`, `{"multipleOf":1e9999999}`, `{"multipleOf":0}`,
		`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(doubling, ",") + `,"d60":{}}}`,
	} {
		c.post("/value-sets", `{"key":"k","name":"K","validationSchema":`+schema+`}`).invalid("validationSchema")
	}
	c.get("/value-sets").has("data.valueSets", "[]")
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestBodiesPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	eachRoute(c, func(r route, s sample) {
		if r.limit == 0 {
			return
		}
		declared := httptest.NewRequest(r.method, mount+s.target, strings.NewReader(s.body))
		declared.ContentLength = r.limit + 1
		c.send(declared).refused(413, "PAYLOAD_TOO_LARGE")
		if r.limit != importBody { // the same code, at 200 MiB
			c.send(httptest.NewRequest(r.method, mount+s.target, io.LimitReader(spaces{}, r.limit+1))).refused(413, "PAYLOAD_TOO_LARGE")
		}
	})
}

func TestListsPastTheLimitAreRefusedUnbuilt(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	empties := func(n int) string { return "[" + strings.Repeat("{},", n-1) + "{}]" }
	c.post("/validate", `{"items":`+empties(refdata.MaxBatch)+`}`).ok().has("data.results.#", "10000")
	c.post("/validate", `{"items":`+empties(refdata.MaxBatch+1)+`}`).invalid("items: must have at most 10000")
	c.post("/value-sets/unit/codes", `{"code":"A","labels":`+empties(1_000_000)+`}`).invalid("labels: must have at most")
	c.post("/value-sets/unit/imports", `{"codes":`+empties(refdata.MaxImportEntries+1)+`}`).invalid("codes: must have at most 1000000")
}

func TestTheLargestRealBodiesFit(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	var labels []string
	for locale := range strings.FieldsSeq("bg cs da de el en es et fi fr ga hr hu it lt lv mt nl pl pt ro sk sl sv") {
		labels = append(labels, fmt.Sprintf(`{"locale":%q,"label":"%s","description":"%s"}`, locale, strings.Repeat(`\u0416`, 1000), strings.Repeat(`\u0416`, 10_000)))
	}
	keyed := c.key("long")
	body := `{"code":"A","labels":[` + strings.Join(labels, ",") + `]}`
	keyed.post("/value-sets/unit/codes", body).ok().has("data.code.labels.#", "24")
	keyed.post("/value-sets/unit/codes", body).ok().hasHeader("Idempotent-Replayed", "true")

	item := fmt.Sprintf(`{"valueSet":%q,"code":%q,"asOf":"2026-07-01T09:30:00.000+07:00"}`, strings.Repeat("k", 100), strings.Repeat("C", 255))
	c.post("/validate", `{"items":[`+strings.Repeat(item+",", refdata.MaxBatch-1)+item+`]}`).ok().has("data.results.9999.reason", "unknown_set")
}
