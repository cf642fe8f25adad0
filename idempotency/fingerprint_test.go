package idempotency_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/acuan/acuan/idempotency"
)

var create = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(fresh) })

// compare sends two requests under one key to a new engine.
func compare(t *testing.T, first, second *http.Request, want int) {
	t.Helper()
	h := newEngine(t, idempotency.Config{MaxRequestBytes: 64 << 20}).Require(create)
	expect(t, h, first, fresh)
	expect(t, h, second, want)
}

func TestJSONIsComparedByMeaning(t *testing.T) {
	long := strings.Repeat(`{"a":1,"b":[2,"three"]},`, 500)
	for _, c := range []struct {
		a, b string
		want int
	}{
		{`{"a":1,"b":{"c":[1,2],"d":null}}`, "\n{ \"b\": {\"d\": null, \"c\": [1, 2]}, \"a\": 1 }\r\n", replayed},
		{`{"\u0061":"\u00e9\/\ud83d\ude00"}`, `{"a":"é/😀"}`, replayed},
		{`[` + long + `0]`, `[` + strings.ReplaceAll(long, `"a":1,"b":[2,"three"]`, `"b":[2,"three"], "a":1`) + `0]`, replayed},
		{`[0,` + long + `0]`, `[1,` + long + `0]`, 422},
		{`[[` + long + `0],1]`, `[` + long + `0,1]`, 422},
		{`9007199254740993`, `9007199254740992`, 422},
		{`0.10000000000000000001`, `0.1`, 422},
		{`1.50`, `1.5`, 422},
		{`[1,2]`, `[2,1]`, 422},
		{`{"a":"1"}`, `{"a":1}`, 422},
		{`{"a":null}`, `{}`, 422},
		{`{"a":1,"a":2}`, `{"a":2,"a":1}`, 422},
		{`{"a":1,"\u0061":2}`, `{"\u0061":2,"a":1}`, 422},
		{`{"a":1,"a":2}`, `{"a":1,"a":2}`, replayed},
		{`{"a":1} 1`, `{"a":1} 2`, 422},
		{`{"a":`, `{"a":`, replayed},
		{"\"\xfe\"", "\"\xff\"", 422},
		{`"\ud800"`, `"\ud801"`, 422},
		{strings.Repeat("[", 100_000), strings.Repeat("[", 100_001), 422},
	} {
		t.Run(fmt.Sprintf("%.30s", c.a), func(t *testing.T) {
			compare(t, post("/", "k", c.a, "Content-Type", "application/json"), post("/", "k", c.b, "Content-Type", "Application/merge-patch+JSON; charset=utf-8"), c.want)
		})
	}
	compare(t, post("/", "k", `[1]`, "Content-Type", "text/plain"), post("/", "k", `[ 1]`, "Content-Type", "text/plain"), 422)
}

func TestMethodPathAndQueryCount(t *testing.T) {
	compare(t, post("/a?x=1&y=2", "k", ""), post("http://example.com/a?y=2&x=%31", "k", ""), replayed)
	for _, other := range []string{"/a/c?x=1&x=2", "/a%2Fb?x=1&x=2", "/a/b?x=2&x=1", "/a/b", "/a/b?x=1&x=2&y;z"} {
		compare(t, post("/a/b?x=1&x=2", "k", ""), post(other, "k", ""), 422)
	}
	put := post("/", "k", "")
	put.Method = http.MethodPut
	compare(t, post("/", "k", ""), put, 422)

	h := newEngine(t, idempotency.Config{}).Require(create)
	expect(t, http.StripPrefix("/orders", h), post("/orders/create", "k", ""), fresh)
	expect(t, http.StripPrefix("/refunds", h), post("/refunds/create", "k", ""), 422)
}

// multipartPost takes parts as name=content or name@filename=content. Its boundary is random.
func multipartPost(t testing.TB, parts ...string) *http.Request {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, part := range parts {
		name, content, _ := strings.Cut(part, "=")
		if field, filename, isFile := strings.Cut(name, "@"); isFile {
			file, err := form.CreateFormFile(field, filename)
			check(t, err)
			_, _ = io.WriteString(file, content)
		} else {
			check(t, form.WriteField(name, content))
		}
	}
	check(t, form.Close())
	return post("/", "k", body.String(), "Content-Type", form.FormDataContentType())
}

func TestMultipartIsComparedByItsParts(t *testing.T) {
	for _, c := range []struct {
		parts []string
		want  int
	}{
		{[]string{"tag=1", "tag=2", "file@a.csv=rows"}, replayed},
		{[]string{"file@a.csv=rows", "tag=1", "tag=2"}, replayed},
		{[]string{"tag=2", "tag=1", "file@a.csv=rows"}, 422},
		{[]string{"tag=1", "tag=2", "file@b.csv=rows"}, 422},
		{[]string{"tag=1", "tag=2", "file@a.csv=other"}, 422},
		{[]string{"tag=1", "tag=2"}, 422},
	} {
		compare(t, multipartPost(t, "tag=1", "tag=2", "file@a.csv=rows"), multipartPost(t, c.parts...), c.want)

		parsed := func(r *http.Request) *http.Request { // as a CSRF check outside would leave it
			check(t, r.ParseMultipartForm(1<<20))
			_, _ = io.Copy(io.Discard, r.Body)
			return r
		}
		compare(t, parsed(multipartPost(t, "tag=1", "tag=2", "file@a.csv=rows")), parsed(multipartPost(t, c.parts...)), c.want)
	}

	const whole = "--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--b"
	broken := func(body string) *http.Request {
		return post("/", "k", body, "Content-Type", "multipart/form-data; boundary=b")
	}
	compare(t, broken(whole+"--\r\n"), broken(whole+"\r\nContent-Dispo"), 422)
	compare(t, broken("no parts"), broken("none either"), 422)
}

func TestFormThatOuterMiddlewareHasReadStillCounts(t *testing.T) {
	parsed := func(body string) *http.Request {
		r := post("/", "k", body, "Content-Type", "application/x-www-form-urlencoded")
		check(t, r.ParseForm())
		return r
	}
	compare(t, parsed("a=1&b=2"), parsed("a=1&b=2"), replayed)
	compare(t, parsed("a=1&b=2"), parsed("a=1&b=3"), 422)
}

func TestLargeBodiesTakeBoundedMemory(t *testing.T) {
	const size = 12 << 20
	rows := func(row string) string { return `{"rows":[` + strings.Repeat(row, size/len(row)) + `0]}` }
	file := "file@a.csv=" + strings.Repeat("x", size)
	for name, pair := range map[string][2]*http.Request{
		"JSON":      {post("/", "k", rows(`{"code":"11.01","label":"Aceh Selatan"},`)), post("/", "k", rows(`{"label":"Aceh Selatan","code":"11.01"},`))},
		"multipart": {multipartPost(t, file), multipartPost(t, file)},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		compare(t, pair[0], pair[1], replayed)
		runtime.ReadMemStats(&after)
		if each := (after.TotalAlloc - before.TotalAlloc) / 2; each > size*2/3 {
			t.Errorf("%s: a body of %d bytes allocated %d", name, size, each)
		}
	}
	huge := `"` + strings.Repeat("x", size)
	compare(t, post("/", "k", huge+`a"`), post("/", "k", huge+`b"`), 422)
}

func BenchmarkReplay(b *testing.B) {
	for name, r := range map[string]*http.Request{
		"JSON":      post("/", "k", `{"supplier":"SUP-0001","lines":[{"sku":"A-100","qty":12},{"sku":"B-220","qty":3}]}`),
		"multipart": multipartPost(b, "name=a", "city=b", "file@a.csv=rows"),
	} {
		b.Run(name, func(b *testing.B) {
			h := newEngine(b, idempotency.Config{}).Require(new(echo))
			body, err := io.ReadAll(r.Body)
			check(b, err)
			for b.Loop() {
				r.Body = io.NopCloser(bytes.NewReader(body))
				h.ServeHTTP(httptest.NewRecorder(), r)
			}
		})
	}
}
