package resolve_test

import (
	"slices"
	"testing"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/resolve"
)

// set is the key of the value set that static makes.
const set = "things"

func static(t testing.TB, codes ...reftype.CodeInput) *resolve.Resolver {
	t.Helper()
	r, err := resolve.NewStatic(resolve.Declaration{Module: "m", ValueSetInput: reftype.ValueSetInput{Key: set, Name: "Things"}, Codes: codes})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func named(code, label string) reftype.CodeInput {
	return reftype.CodeInput{Code: code, Labels: []reftype.Label{{Locale: "en", Label: label}}}
}

// search returns the codes of all pages.
func search(t *testing.T, r *resolve.Resolver, q reftype.SearchQuery) (codes []string) {
	t.Helper()
	for {
		page, err := r.Search(t.Context(), "", set, q)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range page.Items {
			codes = append(codes, found.Code)
		}
		if page.NextCursor == "" {
			return codes
		}
		q.Cursor = page.NextCursor
	}
}

func sameCodes(t *testing.T, question string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", question, got, want)
	}
}
