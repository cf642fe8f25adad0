package httpapi

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestLargeAnswersAreCompressedForThoseWhoAsk(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	var codes, faulty []string
	for i := range 400 {
		codes = append(codes, entry(fmt.Sprint("U", i), "A unit"))
		faulty = append(faulty, entry(fmt.Sprint("U", i), ""))
	}
	c.load("unit", codes...)

	answer := func(method, target, body, accepted string) (text, encoding string) {
		r := httptest.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body))
		r.Header.Set("Authorization", "Bearer acme/steward")
		r.Header.Set("Idempotency-Key", fmt.Sprint(len(body)))
		r.Header.Set(CorrelationHeader, "same")
		r.Header.Set("Accept-Encoding", accepted)
		w := httptest.NewRecorder()
		c.handler.ServeHTTP(w, r)
		var sent io.Reader = w.Body
		encoding = w.Result().Header.Get("Content-Encoding")
		if encoding != "" {
			sent = must(gzip.NewReader(sent))(t)
		}
		return string(must(io.ReadAll(sent))(t)), encoding
	}
	for _, test := range []struct{ method, target, body, want string }{
		{"GET", "/value-sets/unit/codes", "", "gzip"},
		{"GET", "/search?valueSet=unit&limit=200", "", "gzip"},
		{"GET", "/value-sets/unit/export", "", "gzip"},
		{"GET", "/openapi.json", "", "gzip"},
		{"POST", "/value-sets/unit/imports", entries(codes[0]), "gzip"}, // and then its replay
		{"POST", "/value-sets/unit/imports", entries(faulty...), "gzip"},
		{"GET", "/resolve?valueSet=unit&code=U1", "", ""},
	} {
		compressed, encoding := answer(test.method, test.target, test.body, "gzip, br, zstd")
		plain, none := answer(test.method, test.target, test.body, "identity")
		if encoding != test.want || none != "" || compressed != plain {
			t.Errorf("%s %s: encodings %q and %q, %d and %d bytes", test.method, test.target, encoding, none, len(compressed), len(plain))
		}
	}
}
