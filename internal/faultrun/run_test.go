//go:build deploy && unix

package faultrun

import (
	"bytes"
	"context"
	"crypto/rand"
	"flag"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

var (
	seed     = flag.Uint64("seed", 1, "fixes the order of the faults and the clients' choices")
	length   = flag.Duration("length", 25*time.Second, "how long to cause faults; each kind comes at least once")
	only     = flag.String("fault", "", "cause only the faults whose names have this text")
	released = flag.Bool("released", false, "run the released version in place of today's")
)

func TestMain(m *testing.M) {
	defer proctest.Cleanup()
	m.Run()
}

// A client repeats one step.
type client struct {
	step  func()
	pause time.Duration
}

// keepBusy runs the clients for as long as during takes, and lets each finish its step.
func (w *world) keepBusy(clients []client, during func()) {
	time.Sleep(freshWithin) // until then a node need not know the sets
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(w.t.Context())
	defer stop()
	for _, c := range clients {
		running.Go(func() { repeat(ctx, c.pause, c.step) })
	}
	during()
}

// work keeps editors, importers, readers and followers busy for as long as during takes.
func (w *world) work(during func()) {
	var clients []client
	var followers []func()
	stream := func() int { return 2 + len(clients) }
	w.createSet(editedSet)
	for i, set := range importedSets {
		clients = append(clients, client{w.importer(set, w.tenants[i], w.random(stream())), 200 * time.Millisecond})
	}
	for _, who := range w.tenants {
		follow := w.follower(who)
		followers = append(followers, follow)
		clients = append(clients, client{w.editor(who, w.random(stream())), 40 * time.Millisecond}, client{follow, 100 * time.Millisecond})
	}
	for _, n := range w.nodes {
		clients = append(clients, client{w.reader(n, w.random(stream())), 10 * time.Millisecond})
	}
	for _, n := range w.nodes {
		clients = append(clients, client{step: w.remoteReader(n, w.tenants[0]), pause: 50 * time.Millisecond})
	}
	w.keepBusy(clients, during)
	for _, catchUp := range followers {
		catchUp()
	}
}

func TestFaultRun(t *testing.T) {
	program := chosenVersion(t)
	w := newWorld(t, program, 12)
	hostSource, err := filepath.Abs("testdata/host/main.go")
	w.must(err)
	w.host = proctest.Build(t, program.source, hostSource)
	w.createSet(probedSet)
	w.createSet(hostsSet)

	w.work(func() { w.causeFaults(*length) })
	w.check()
	t.Logf("seed %d: %d writes to reference data, %d reads, %d replies lost and replayed", *seed, len(w.writes), len(w.sightings), w.replays)
	w.report()
	if w.replays == 0 && *only == "" {
		t.Error("no fault fell between a write and its reply")
	}
}

func TestFaultRunWithLostWrites(t *testing.T) {
	r := newLossRun(t, chosenVersion(t))
	r.run(*length)
	t.Logf("seed %d: %d writes, %d of them lost; %d reads, %d revisions, %d event cursors",
		*seed, len(r.acknowledged), len(r.lostAt), len(r.readings), len(r.questions), len(r.bookmarks))
	r.report()
}

func (w *world) report() {
	for g, breaches := range w.broken {
		w.t.Errorf("broken %d times: %s\n%s", len(breaches), g, strings.Join(breaches[:min(5, len(breaches))], "\n"))
		for _, line := range w.loggedAbout(breaches[0]) {
			w.t.Log(line)
		}
	}
}

var correlationID = regexp.MustCompile(`"correlationId":"([^"]+)"`)

// loggedAbout returns what the nodes logged under the correlation id that a text quotes.
func (w *world) loggedAbout(text string) (lines []string) {
	id := correlationID.FindStringSubmatch(text)
	for _, n := range w.nodes {
		for line := range strings.Lines(n.Log()) {
			if id != nil && strings.Contains(line, id[1]) {
				lines = append(lines, n.name+": "+line)
			}
		}
	}
	return lines
}

func TestCheckerNoticesWhatTheFirstReleaseDidAfterALoss(t *testing.T) {
	r := newLossRun(t, releasedVersion(t))
	r.run(0)
	r.wantBroken(oneAnswer, lossNoticed, noLostReplay)
}

func (w *world) wantBroken(guarantees ...guarantee) {
	w.t.Helper()
	for _, g := range guarantees {
		if len(w.broken[g]) == 0 {
			w.t.Errorf("the checker did not notice: %s", g)
		}
	}
}

func TestCheckerNoticesAClientThatChangesItsKey(t *testing.T) {
	w := newWorld(t, chosenVersion(t), 2)
	balancer := w.retrying.Transport.(*idempotency.Transport).Base
	var tried sync.Map
	w.retryThrough(roundTripper(func(r *http.Request) (*http.Response, error) {
		if !strings.HasSuffix(r.URL.Path, "/adjust") && !strings.HasSuffix(r.URL.Path, "/imports") {
			return balancer.RoundTrip(r)
		}
		_, isRetry := tried.LoadOrStore(r.Header.Get("Idempotency-Key"), true)
		r = r.Clone(r.Context())
		r.Header.Set("Idempotency-Key", rand.Text())
		response, err := balancer.RoundTrip(r)
		if err != nil || isRetry {
			return response, err
		}
		_ = response.Body.Close()
		return nil, io.ErrUnexpectedEOF
	}))
	w.work(func() { time.Sleep(2 * time.Second) })
	w.check()
	w.wantBroken(writtenOnce, auditedOnce)
}

func TestCheckerNoticesRowsChangedBySQL(t *testing.T) {
	w := newWorld(t, chosenVersion(t), 2)
	w.nodes[1].remote = nil // the checker would wait in vain for it
	w.work(func() { time.Sleep(time.Second) })
	w.check() // which also brings every node's memory up to date
	if len(w.broken) > 0 {
		t.Fatalf("before any harm was done: %v", w.broken)
	}
	_, err := w.super.Exec(t.Context(), `
		DELETE FROM acuan.tenant_journal WHERE correlation_id = 't00-own';
		DELETE FROM acuan.codes WHERE set_key = 'list_a' AND code = 'C0007';
		UPDATE acuan.tenant_codes SET tenant_id = 't00', code = 'MOVED' WHERE tenant_id = 't01' AND code = 'OWN'`)
	w.must(err)
	w.check()
	w.wantBroken(writtenOnce, auditedOnce, oneEvent, noEventLost, wholeImports, isolated, nodesAgree)
}

func TestCheckerNoticesACacheInFrontOfTheNodes(t *testing.T) {
	w := newWorld(t, chosenVersion(t), 2)
	w.nodes[1].remote = nil // the checker would wait in vain for it
	network := w.direct.Transport
	var cache sync.Map
	w.direct.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		key := r.URL.String() + r.Header.Get("Authorization")
		body, ok := cache.Load(key)
		if !ok {
			response, err := network.RoundTrip(r)
			if err != nil {
				return nil, err
			}
			defer response.Body.Close()
			body, err = io.ReadAll(response.Body)
			if err != nil {
				return nil, err
			}
			cache.Store(key, body)
		}
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body.([]byte)))}, nil
	})
	w.work(func() { time.Sleep(time.Second) })
	w.check()
	w.wantBroken(fresh)
}
