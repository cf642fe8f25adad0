package idempotency

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func digestJSON(doc []byte) (Digest, bool) {
	return jsonDigest(&spool{head: doc, size: int64(len(doc))})
}

// The library's canonical form, with numbers left alone, is the model.
func FuzzJSONDigest(f *testing.F) {
	long := strings.Repeat(`"0123456789",`, 300)
	for _, pair := range [][2]string{
		{`{"b":[1,{"y":1,"x":2}],"a":"\u00e9"}`, `{"a":"é","b":[1,{"x":2,"y":1}]}`},
		{`{"a":1,"a":1}`, `{"a":1}`}, {`[1,[2]]`, `[[1],2]`}, {`{"":{}}`, `{"":[]}`}, {`[1e400]`, `[1E400]`},
		{`[` + long + `1]`, `[[` + long + `1]]`}, {`[}`, `{]`}, {``, ` `},
	} {
		f.Add([]byte(pair[0]), []byte(pair[1]))
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		var models [2][]byte
		var sums [2]Digest
		for i, doc := range [][]byte{a, b} {
			model, err := jsontext.AppendFormat(nil, doc, jsontext.ReorderRawObjects(true))
			sum, ok := digestJSON(doc)
			if ok != (err == nil) {
				t.Fatalf("%q: canonical is %t, but the model says %v", doc, ok, err)
			}
			if !ok {
				return
			}
			if again, _ := digestJSON(model); again != sum {
				t.Fatalf("%q and %q differ", doc, model)
			}
			models[i], sums[i] = model, sum
		}
		if bytes.Equal(models[0], models[1]) != (sums[0] == sums[1]) {
			t.Fatalf("the model and the digests disagree on %q and %q", a, b)
		}
	})
}

func TestHugeTokenHasOneLimit(t *testing.T) {
	for _, warmUp := range []int{0, 5000, 50_000} { // leaves the pooled decoder with another buffer
		for length, want := range map[int]bool{canonicalMemory - 8: true, canonicalMemory + 8: false} {
			digestJSON([]byte(`"` + strings.Repeat("x", warmUp) + `"`))
			if _, ok := digestJSON([]byte(`["` + strings.Repeat("x", length) + `"]`)); ok != want {
				t.Errorf("a string of %d bytes after one of %d: canonical is %t", length, warmUp, ok)
			}
		}
	}
}

func FuzzHeaderKey(f *testing.F) {
	for _, seed := range []string{`key`, `"key"`, `"a\"b\\"`, `"a\`, `""`, `"a"b`} {
		f.Add(seed)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, line string) {
		key, refusal := headerKey(http.Header{KeyHeader: {line}})
		if refusal != nil {
			return
		}
		if again, refusal := headerKey(http.Header{KeyHeader: {`"` + quote.Replace(key) + `"`}}); again != key || key == "" || refusal != nil {
			t.Fatalf("%q gave %q, and that quoted gave %q, %v", line, key, again, refusal)
		}
	})
}

func FuzzReplay(f *testing.F) {
	whole := encodeResponse(201, appendHeaderEdits(nil, []headerField{{"Gone", nil}}, http.Header{"Link": {"a", "b"}}), []byte("body"))
	for n := range len(whole) + 1 {
		f.Add(whole[:n])
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		w := httptest.NewRecorder()
		if err := replay(w, stored); err != nil && w.Body.Len() > 0 {
			t.Fatalf("sent %q from a corrupt record", w.Body)
		} else if err == nil && (!isSuccess(w.Code) || !bytes.HasSuffix(stored, w.Body.Bytes())) {
			t.Fatalf("sent %d %q from %q", w.Code, w.Body, stored)
		}
	})
}

func BenchmarkJSONDigest(b *testing.B) {
	doc := []byte(`[` + strings.Repeat(`{"code":"11.01.01.2001","labels":{"id":"Keude Bakongan"},"sortOrder":12},`, 20_000) + `0]`)
	b.SetBytes(int64(len(doc)))
	for b.Loop() {
		digestJSON(doc)
	}
}
