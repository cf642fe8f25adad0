package httpapi

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/paging"
)

// withMany has n units, each with a description of the given length.
func withMany(t *testing.T, n, description int) client {
	c := withUnits(t)
	in := refdata.ImportInput{Codes: make([]refdata.Entry, n)}
	for i := range in.Codes {
		label := refdata.EntryLabel{Locale: "en", Label: patch.Value("u"), Description: patch.Value(strings.Repeat("d", description))}
		in.Codes[i] = refdata.Entry{Code: fmt.Sprintf("%05d", i), Labels: []refdata.EntryLabel{label}}
	}
	service, by := c.handler.config.Service, refdata.Actor{Subject: "steward"}
	run := must(service.DryRunImport(t.Context(), by, "unit", in))(t).Import
	must(service.CommitImport(t.Context(), by, refdata.ImportRef{ValueSet: "unit", ID: run.ID}, refdata.CommitInput{Checksum: run.Checksum}))(t)
	return c
}

// slowReader is a client that is told of each write before it goes through.
type slowReader struct {
	*httptest.ResponseRecorder
	before func(size int)
}

func (r slowReader) Write(p []byte) (int, error) {
	r.before(len(p))
	return r.ResponseRecorder.Write(p)
}

func (c client) readSlowly(target string, before func(size int)) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	r.Header = c.header.Clone()
	w := slowReader{ResponseRecorder: httptest.NewRecorder(), before: before}
	c.handler.ServeHTTP(w, r)
	return w.ResponseRecorder
}

// listed checks that a body has the units in order from the first, and returns their number and the cursor.
func listed(t *testing.T, body io.Reader) (n int, next string) {
	t.Helper()
	var list struct {
		Data struct {
			Codes []struct{ Code, Label string }
		}
		Meta struct{ NextCursor string }
	}
	if err := json.Unmarshal(must(io.ReadAll(body))(t), &list); err != nil {
		t.Fatal(err)
	}
	for i, c := range list.Data.Codes {
		if c.Code != fmt.Sprintf("%05d", i) || c.Label != "u" {
			t.Fatalf("item %d is %+v", i, c)
		}
	}
	return len(list.Data.Codes), list.Meta.NextCursor
}

func TestALongListIsSentInChunksOfOneRevision(t *testing.T) {
	for name, size := range map[string]struct{ codes, description int }{"many codes": {5000, 0}, "large codes": {400, 9000}} {
		t.Run(name, func(t *testing.T) {
			c := withMany(t, size.codes, size.description)
			if n, next := listed(t, c.readSlowly(resolved+"&limit=399", func(int) {}).Body); n != 399 || next == "" {
				t.Errorf("a page of 399 has %d codes and the cursor %q", n, next)
			}
			edit := sync.OnceFunc(func() { c.patch("/value-sets/unit/codes/00399", `{"labels":[{"locale":"en","label":"late"}]}`).ok() })
			got := c.readSlowly(resolved, func(written int) {
				edit()
				if written > chunkBytes*5/4 {
					t.Errorf("the reader holds %d bytes at once", written)
				}
			})
			if n, next := listed(t, got.Body); n != size.codes || next != "" {
				t.Errorf("the list has %d codes and the cursor %q", n, next)
			}
		})
	}
}

func TestALongListIsCompressedForThoseWhoAsk(t *testing.T) {
	c := withMany(t, 5000, 0)
	for accepted, want := range map[string]string{"br, GZIP;q=0.5": "gzip", "gzip": "gzip", "gzip;q=0": "", "br": ""} {
		got := c.with("Accept-Encoding", accepted).readSlowly(resolved, func(int) {})
		if encoding := got.Header().Get("Content-Encoding"); encoding != want {
			t.Fatalf("%q gives the encoding %q", accepted, encoding)
		}
		var body io.Reader = got.Body
		if want == "gzip" {
			body = must(gzip.NewReader(body))(t)
		}
		if n, _ := listed(t, body); n != 5000 {
			t.Errorf("%q gives %d codes", accepted, n)
		}
	}
}

func TestOneTenantsUnreadAnswersLeaveRoomForOthers(t *testing.T) {
	c := withMany(t, 1000, 9000)
	const page = "/value-sets/unit/codes?limit=1000"
	if n := len(c.get(page).ok().at("meta.nextCursor")); n < len("a cursor") {
		t.Error("a page of 9 MB is not cut")
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	resume := make(chan struct{})
	defer close(resume)
	for range maxTenantUnsent/paging.MaxBytes + 1 {
		stalled := make(chan struct{})
		stall := sync.OnceFunc(func() {
			close(stalled)
			<-resume
		})
		readers.Go(func() { c.readSlowly(page, func(int) { stall() }) })
		<-stalled
	}
	if got := c.readSlowly(page, func(int) {}); got.Code != http.StatusServiceUnavailable || got.Header().Get("Retry-After") == "" {
		t.Errorf("with its share unread, a tenant gets %d", got.Code)
	}
	if got := c.as("globex/reader").readSlowly(page, func(int) {}); got.Code != http.StatusOK {
		t.Errorf("another tenant gets %d", got.Code)
	}
}
