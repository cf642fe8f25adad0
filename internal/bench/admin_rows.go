package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
)

func init() { register("A1", adminPages) }

type adminPage struct {
	name, target string
	typed        bool // asked for while typing, so only the results are sent
}

// adminPagesOf loads a set, gives a tenant ten overrides, and lists the set's pages.
func (l lists) adminPagesOf(key string, pairs [][2]string) []adminPage {
	l.createSet(key)
	imported := l.load(key, entriesOf(pairs)).ID.String()
	l.overrideSome(key, []string{listSteward.TenantID}, 10)
	code, err := l.GetCode(l.Context(), refdata.CodeRef{ValueSet: key, Code: pairs[0][0]})
	l.Must(err)
	var nearTheEnd string
	for left := len(pairs) - 50; left > 0; left -= refdata.MaxPage {
		page, err := l.List(l.Context(), "", key, refdata.ListQuery{Paging: refdata.Paging{Limit: min(left, refdata.MaxPage), Cursor: nearTheEnd}})
		l.Must(err)
		nearTheEnd = page.NextCursor
	}
	at := func(route string, query url.Values) string {
		return "/admin/reference-data" + route + "?valueSet=" + key + "&" + query.Encode()
	}
	return []adminPage{
		{"codes", at("/codes", nil), false},
		{"the last codes", at("/codes", url.Values{"cursor": {nearTheEnd}}), false},
		{"a search for one letter", at("/codes", url.Values{"q": {"a"}}), true},
		{"a search for a name", at("/codes", url.Values{"q": {pairs[0][1]}}), true},
		{"a code and its history", at("/codes/view", url.Values{"code": {code.Code}}), false},
		{"a code's form", at("/codes/edit", url.Values{"code": {code.Code}, "period": {code.ID.String()}}), false},
		{"a code's form for a dated change", at("/codes/change", url.Values{"code": {code.Code}, "period": {code.ID.String()}}), false},
		{"the codes offered in a field", at("/codes/suggest", url.Values{"q": {pairs[0][1]}}), true},
		{"the codes without an attribute", at("/codes", url.Values{"attribute": {"district"}}), true},
		{"the set's form", at("/value-sets/edit", nil), false},
		{"imports", at("/imports", nil), false},
		{"an import's changes", at("/imports/view", url.Values{"id": {imported}}), false},
		{"a search in an import's changes", at("/imports/view", url.Values{"id": {imported}, "q": {code.Code}}), true},
		{"a search for a name in an import's changes", at("/imports/view", url.Values{"id": {imported}, "q": {pairs[0][1]}}), true},
		{"the tenant's imports", at("/tenant-imports", nil), false},
		{"the tenant's view", at("/tenant-codes", nil), false},
		{"the selection", at("/tenant-codes/selection", nil), false},
		{"the audit trail", at("/audit", nil), false},
		{"the audit trail of a code", at("/audit", url.Values{"code": {code.Code}}), false},
	}
}

// listOfSets counts the villages as the list of sets does on a node that has not read them, beside loading them.
func (l lists) listOfSets() {
	set, err := l.GetValueSet(l.Context(), "villages")
	l.Must(err)
	counting := func() float64 {
		return 1e3 * l.onColdNode(func(cold lists) { l.Must(errorOf(cold.NumberOfCodes(l.Context(), set))) })
	}
	loading := func() float64 {
		return 1e3 * l.onColdNode(func(cold lists) { l.Must(errorOf(cold.CountCodes(l.Context(), set))) })
	}
	m := l.Medians(3, counting, loading)
	l.TimesLess("ms to count 83,762 codes for the list of sets on a cold node, against loading them", m[0], m[1], 2)
}

// adminPages serves each page of the villages beside the same page of their first 200.
func adminPages(b *B) {
	l := newLists(b)
	_, pairs := villageFile(b)
	large := l.adminPagesOf("villages", pairs)
	small := l.adminPagesOf("few", pairs[:200])
	b.Must(pgstore.Migrate(b.Context(), l.pool))
	store, err := pgstore.New(l.pool, pgstore.Config{})
	b.Must(err)
	defer store.Close()
	steward := access.Principal{TenantID: listSteward.TenantID, Subject: listSteward.Subject, Roles: []access.Role{access.Steward}}
	handler, err := admin.New(admin.Config{
		Service: l.coldNode().Service, Store: store, // a node that holds both sets as it would after a start
		Authenticator: access.AuthenticatorFunc(func(*http.Request) (access.Principal, error) { return steward, nil }),
	})
	b.Must(err)

	largest := 0
	millis := func(page adminPage) float64 {
		request := httptest.NewRequestWithContext(b.Context(), http.MethodGet, page.target, nil)
		request.Header.Set("HX-Request", fmt.Sprint(page.typed))
		return b.microsEach(30, func(int) error {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, request)
			largest = max(largest, answer.Body.Len())
			if answer.Code != http.StatusOK {
				return fmt.Errorf("%s: status %d", page.target, answer.Code)
			}
			return nil
		}) / 1000
	}
	for i, page := range large {
		m := b.Medians(7, func() float64 { return millis(page) }, func() float64 { return millis(small[i]) })
		b.Within("ms for the page of "+page.name+", 83,762 codes against 200", m[0], m[1], 3)
	}
	l.listOfSets()
	b.AtMost("kB of the largest page", float64(largest)/1000, 150)
}
