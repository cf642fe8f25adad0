package admin_test

import (
	"bytes"
	"context"
	"html"
	"io"
	"log/slog"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/refdata/migrations"
	"github.com/acuan/acuan/refdata/refdatatest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const base = "/admin/reference-data"

var someone = refdata.Actor{TenantID: "acme", Subject: "someone"}

// must(call())(t) is the call's value, or ends the test with its error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// A site is the pages on a database with the set "units", in which "kg" is under "mass".
type site struct {
	t        *testing.T
	ctx      context.Context
	service  *refdata.Service
	handler  http.Handler
	pool     *pgxpool.Pool
	database *pgxpool.Pool // as pgtest knows it
}

// byHeader takes the caller from a header such as "acme steward".
func byHeader(r *http.Request) (access.Principal, error) {
	tenant, role, ok := strings.Cut(r.Header.Get("Who"), " ")
	if !ok {
		return access.Principal{}, access.ErrUnauthenticated
	}
	return access.Principal{TenantID: tenant, Subject: role + "@" + tenant, Roles: []access.Role{access.Role(role)}}, nil
}

func newSite(t *testing.T, adjust ...func(*admin.Config)) *site {
	t.Helper()
	// With one connection, a form that wanted a second would never be saved.
	database := pgtest.New(t, migrations.Migrate, pgstore.Migrate)
	settings := database.Config()
	settings.MaxConns = 1
	settings.MinConns = 0
	pool := must(pgxpool.NewWithConfig(t.Context(), settings))(t)
	t.Cleanup(pool.Close)
	service := refdatatest.NewOn(t, pool, refdata.Config{})
	store := must(pgstore.New(pool, pgstore.Config{}))(t)
	t.Cleanup(store.Close)
	config := admin.Config{
		Service: service, Store: store, Authenticator: access.AuthenticatorFunc(byHeader),
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	for _, f := range adjust {
		f(&config)
	}
	s := &site{t, t.Context(), service, must(admin.New(config))(t), pool, database}
	must(service.CreateValueSet(s.ctx, someone, refdata.ValueSetInput{
		Key: "units", Name: "Units", OverridePolicy: refdata.PolicyExtendAndOverride, TimeZone: "Asia/Jakarta",
	}))(t)
	s.add(refdata.CodeInput{Code: "mass", Labels: english("Mass")})
	s.add(refdata.CodeInput{Code: "kg", Parent: "mass", Labels: english("Kilogram")})
	return s
}

func english(label string) []refdata.Label { return []refdata.Label{{Locale: "en", Label: label}} }

func (s *site) add(in refdata.CodeInput) refdata.Code {
	return must(s.service.CreateCode(s.ctx, someone, "units", in))(s.t)
}

func ref(code string) refdata.CodeRef { return refdata.CodeRef{ValueSet: "units", Code: code} }

func (s *site) code(code string) refdata.Code { return must(s.service.GetCode(s.ctx, ref(code)))(s.t) }

func (s *site) version() int64 { return must(s.service.GetValueSet(s.ctx, "units"))(s.t).Version }

// seenBy is a code's label for a tenant, or "" if it does not resolve.
func (s *site) seenBy(tenant, code string) string {
	resolved, _ := s.service.ResolveCode(s.ctx, tenant, "units", code, refdata.Options{})
	return resolved.Label
}

func inUnits(route string, pairs ...string) string {
	query := url.Values{"valueSet": {"units"}}
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	return base + route + "?" + query.Encode()
}

func periodPage(route string, c refdata.Code) string {
	return inUnits(route, "code", c.Code, "period", c.ID.String())
}

// A user sends requests with the same headers each time.
type user struct {
	*site
	header http.Header
}

func (s *site) as(who string) user { return user{s, http.Header{"Who": {who}}} }

func (u user) with(name, value string) user {
	u.header = u.header.Clone()
	u.header.Set(name, value)
	return u
}

type page struct {
	user
	*httptest.ResponseRecorder
	html string
}

func (u user) send(method, target string, body io.Reader) page {
	r := httptest.NewRequestWithContext(u.ctx, method, target, body)
	maps.Copy(r.Header, u.header)
	w := httptest.NewRecorder()
	u.handler.ServeHTTP(w, r)
	return page{u, w, w.Body.String()}
}

func (u user) get(target string) page { return u.send(http.MethodGet, target, nil) }

func (u user) open(target string) page {
	u.t.Helper()
	return u.get(target).is(http.StatusOK)
}

func (u user) post(target string, form url.Values) page {
	p := u.with("Content-Type", "application/x-www-form-urlencoded").send(http.MethodPost, target, strings.NewReader(form.Encode()))
	p.user = u
	return p
}

// upload posts a file as htmx does.
func (u user) upload(route, content string, form url.Values) page {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	for name, texts := range form {
		for _, text := range texts {
			_ = w.WriteField(name, text)
		}
	}
	must(io.WriteString(must(w.CreateFormFile("file", "list.csv"))(u.t), content))(u.t)
	_ = w.Close()
	p := u.with("Content-Type", w.FormDataContentType()).with("HX-Request", "true").send(http.MethodPost, inUnits(route), &body)
	p.user = u
	return p
}

// check previews a file, has it checked with the suggested columns and any edits, and opens the result.
func (u user) check(content string, edits ...string) page {
	u.t.Helper()
	form := u.upload("/imports/preview", content, nil).is(http.StatusOK).fields(edits...)
	return u.open(u.upload("/imports/check", content, form).is(http.StatusNoContent).Header().Get("HX-Redirect"))
}

func (p page) is(status int) page {
	p.t.Helper()
	if p.Code != status {
		p.t.Fatalf("status %d, want %d:\n%s", p.Code, status, p.text())
	}
	return p
}

func (p page) follow() page {
	p.t.Helper()
	return p.open(p.is(http.StatusSeeOther).Header().Get("Location"))
}

var (
	tags      = regexp.MustCompile(`<[^>]*>`)
	links     = regexp.MustCompile(`<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>`)
	postForms = regexp.MustCompile(`<form class="card[^>]* action="([^"]*)"`)
	controls  = regexp.MustCompile(`(?s)<input ([^>]*)>|<textarea ([^>]*)>\n?(.*?)</textarea>|<select ([^>]*)>(.*?)</select>`)
	options   = regexp.MustCompile(`<option value="([^"]*)"( selected)?`)
	newlines  = regexp.MustCompile(`\r\n|\r|\n`)
)

func (p page) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(p.html, " "))), " ")
}

func (p page) says(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.text(), text) {
			p.t.Fatalf("the page does not say %q:\n%s", text, p.text())
		}
	}
	return p
}

func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.text(), text) {
			p.t.Fatalf("the page says %q:\n%s", text, p.text())
		}
	}
	return p
}

func (p page) click(text string) page {
	p.t.Helper()
	for _, link := range links.FindAllStringSubmatch(p.html, -1) {
		if html.UnescapeString(tags.ReplaceAllString(link[2], "")) == text {
			return p.open(html.UnescapeString(link[1]))
		}
	}
	p.t.Fatalf("no link %q:\n%s", text, p.text())
	return p
}

func attribute(attributes, name string) string {
	_, rest, _ := strings.Cut(" "+attributes, " "+name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return html.UnescapeString(value)
}

// fields is what a browser would post, after the given pairs of name and value were typed.
func (p page) fields(edits ...string) url.Values {
	form := url.Values{}
	for _, c := range controls.FindAllStringSubmatch(p.html, -1) {
		attributes := c[1] + c[2] + c[4]
		value := html.UnescapeString(c[3])
		if c[1] != "" {
			value = newlines.ReplaceAllString(attribute(attributes, "value"), "")
		}
		for i, option := range options.FindAllStringSubmatch(c[5], -1) {
			if i == 0 || option[2] != "" {
				value = html.UnescapeString(option[1])
			}
		}
		ticked := attribute(attributes, "type") == "checkbox" || attribute(attributes, "type") == "radio"
		if name := attribute(attributes, "name"); name != "" && (!ticked || strings.HasSuffix(attributes, " checked")) {
			form.Add(name, newlines.ReplaceAllString(value, "\r\n"))
		}
	}
	for i := 0; i < len(edits); i += 2 {
		form.Set(edits[i], edits[i+1])
	}
	return form
}

func (p page) target() string {
	p.t.Helper()
	form := postForms.FindStringSubmatch(p.html)
	if form == nil {
		p.t.Fatalf("the page has no form:\n%s", p.text())
	}
	return html.UnescapeString(form[1])
}

func (p page) submit(edits ...string) page {
	p.t.Helper()
	return p.post(p.target(), p.fields(edits...))
}

// blames checks that an error stands beside a field.
func (p page) blames(name, text string) page {
	p.t.Helper()
	_, rest, _ := strings.Cut(p.html, `<small id="about-`+name+`" class="error">`)
	if message, _, _ := strings.Cut(rest, "<"); message == "" || !strings.Contains(html.UnescapeString(message), text) {
		p.t.Fatalf("beside %s stands %q, want %q:\n%s", name, message, text, p.text())
	}
	return p
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
