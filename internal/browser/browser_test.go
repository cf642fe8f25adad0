package browser

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// patience bounds each step. The longest commits a large import on a busy machine.
const patience = 90 * time.Second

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

type site struct {
	*server.Server
	t    *testing.T
	pool *pgxpool.Pool
	url  string
}

func newSite(t *testing.T, adjust ...func(*server.Config)) site {
	pool := pgtest.New(t, server.Migrate)
	logger := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	config := server.Config{Pool: pool, Logger: logger}
	for _, change := range adjust {
		change(&config)
	}
	s := must(server.New(t.Context(), config))(t)
	listener := httptest.NewServer(s)
	t.Cleanup(func() {
		listener.Close()
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return site{s, t, pool, listener.URL}
}

// token returns a new token's secret, and a one-time link with its rights.
func (s site) token(tenant, subject string, role access.Role) (secret, link string) {
	token, secret, err := server.CreateToken(s.t.Context(), s.pool, server.TokenInput{TenantID: tenant, Subject: subject, Role: role})
	if err != nil {
		s.t.Fatal(err)
	}
	return secret, must(server.CreateLink(s.t.Context(), s.pool, token.ID))(s.t)
}

// A tab is a browser of its own. A script error or a breach of the content
// security policy in it fails the test.
type tab struct {
	site
	ctx context.Context
}

func (s site) newTab() tab {
	// chromedp turns the sandbox off only for root, for whom Chromium would not start with it.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.NoFirstRun, chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-sync", true))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	var watching sync.WaitGroup
	s.t.Cleanup(func() {
		cancel()
		stop()
		watching.Wait()
	})
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)); err != nil {
		s.t.Fatalf("starting Chromium (on Debian: apt install chromium): %v", err)
	}
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			// A refused form, a database that is away, and a search that the next key replaces, are logged too.
			expected := strings.Contains(m.Text, "status of 4") || strings.Contains(m.Text, "status of 503") || strings.HasPrefix(m.Text, "htmx:")
			if !expected && (m.Type == chromedp.ConsoleError || m.Type == chromedp.ConsoleException) {
				s.t.Errorf("the browser reports: %s (%s)", m.Text, m.URL)
			}
		}
	})
	return tab{s, ctx}
}

func (b tab) try(what string, step func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := step(ctx); err != nil {
		last, cancel := context.WithTimeout(b.ctx, 5*time.Second)
		defer cancel()
		text, _ := chromedp.Run(last, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%.300s: %v\n%.3000s", what, err, text)
	}
}

func (b tab) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.try(what, func(ctx context.Context) error { return chromedp.Do(ctx, steps...) })
}

// navigate takes steps that lead to another page, and waits for it.
func (b tab) navigate(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.try(what, func(ctx context.Context) error {
		_, err := chromedp.RunResponse(ctx, steps...)
		return err
	})
}

func evaluate[T any](b tab, script string) (result T) {
	b.t.Helper()
	b.try(script, func(ctx context.Context) (err error) {
		result, err = chromedp.Run(ctx, chromedp.Evaluate[T](script))
		return err
	})
	return result
}

// until waits for a script to be true, also across a navigation.
func (b tab) until(script string) {
	b.t.Helper()
	b.try("waiting for "+script, func(ctx context.Context) error {
		for ctx.Err() == nil {
			if holds, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !document.querySelector(".htmx-settling") && `+script)); holds {
				return nil
			}
			time.Sleep(20 * time.Millisecond)
		}
		return ctx.Err()
	})
}

const pageText = `document.body.innerText.replace(/\s+/g, " ")`

func (b tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(pageText + ".includes(" + strconv.Quote(text) + ")")
	}
}

func (b tab) loses(text string) {
	b.t.Helper()
	b.until("!" + pageText + ".includes(" + strconv.Quote(text) + ")")
}

func (b tab) open(path string) {
	b.t.Helper()
	b.do("opening "+path, chromedp.Navigate(b.url+path))
}

func (b tab) openPage(path string) {
	b.t.Helper()
	b.open("/admin/reference-data" + path)
}

// control finds the first link or button that begins with a text.
func control(text string) chromedp.JSPath {
	return chromedp.JSPath(fmt.Sprintf(`[...document.querySelectorAll(":is(main, .place, .who) :is(a, button, summary)")]
		.find(e => e.checkVisibility() && e.innerText.replace(/\s+/g, " ").startsWith(%q))`, text))
}

// follow clicks a link or button that leads to another page.
func (b tab) follow(text string) {
	b.t.Helper()
	b.navigate("following "+text, chromedp.Click(control(text)))
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do("clicking "+selector, chromedp.Click(chromedp.CSS(selector)))
}

func named(name string) string { return fmt.Sprintf("[name=%q]", name) }

// fill types over the text of fields, given as pairs of name and text.
func (b tab) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.try("filling in "+pairs[i], func(ctx context.Context) error {
			if err := chromedp.Do(ctx, chromedp.Focus(chromedp.CSS(named(pairs[i])))); err != nil {
				return err
			}
			evaluate[bool](b, "document.activeElement.select(), true")
			_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: pairs[i+1]})
			return err
		})
	}
}

func (b tab) choose(name, value string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`((e) => {
		e.value = %q;
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}));
		return e.value == %[1]q;
	})(document.querySelector(%q))`, value, named(name)))
}

func (b tab) signIn(token string) {
	b.t.Helper()
	b.open("/admin/login")
	b.fill("token", token)
	b.navigate("signing in", chromedp.KeyEvent(kb.Enter))
	b.sees("Sign out")
}

// drop drags a file onto the import panel.
func (b tab) drop(path string) {
	b.t.Helper()
	at := evaluate[[2]float64](b, `(({x, y}) => [x + 20, y + 20])(document.querySelector(".drop").getBoundingClientRect())`)
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		b.try("dropping "+path, func(ctx context.Context) error {
			_, err := chromedp.Call(ctx, input.DispatchDragEvent, input.DispatchDragEventParams{
				Type: step, X: at[0], Y: at[1], Data: &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1},
			})
			return err
		})
	}
}

func (b tab) pick(path string) {
	b.t.Helper()
	b.do("choosing "+path, chromedp.SetUploadFiles(chromedp.CSS(named("file")), []string{path}))
}

// keep saves a picture of the page, if a folder for them is set.
func (b tab) keep(name string, picture chromedp.Action[[]byte]) {
	b.t.Helper()
	dir := os.Getenv("ACUAN_SCREENSHOTS")
	if dir == "" {
		return
	}
	b.try("keeping a picture of "+name, func(ctx context.Context) error {
		png, err := chromedp.Run(ctx, picture)
		if err == nil {
			err = os.MkdirAll(dir, 0o755)
		}
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name+".png"), png, 0o644)
	})
}
