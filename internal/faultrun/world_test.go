//go:build deploy && unix

package faultrun

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/refdata/remote"
)

// A node is a server process, with a relay on each side.
type node struct {
	*proctest.Server
	name            string
	front, database *relay.Relay
	maxStaleness    time.Duration
	remote          *remote.Port // a client that follows it, if any
}

type tenant struct {
	name, token string
	ownCodeID   string
}

// A version is the program under test, and the folder of its source.
type version struct {
	proctest.Program
	source       string
	servesRemote bool
}

func releasedVersion(t *testing.T) version {
	return version{Program: proctest.Released(t), source: proctest.ReleasedSource(t)}
}

// chosenVersion is today's program, unless the command line asks for the released one.
func chosenVersion(t *testing.T) version {
	if *released {
		return releasedVersion(t)
	}
	return version{Program: proctest.Example(t), source: ".", servesRemote: true}
}

type world struct {
	*ledger
	t           *testing.T
	postgres    *pgtest.Cluster
	pool        *pgxpool.Pool
	super       *pgxpool.Pool
	databaseURL string
	redis       *redistest.Server
	toRedis     *relay.Relay
	nodes       []*node
	tenants     []*tenant
	prober      *tenant   // writes to a set that nothing holds
	crowders    []*tenant // wait for one that is held
	host        proctest.Program
	direct      *http.Client // one attempt
	retrying    *http.Client // any node, until it is answered
}

func newWorld(t *testing.T, program version, tenants int) *world {
	w := &world{ledger: newLedger(), t: t, redis: redistest.New(t)}
	w.postgres = pgtest.Private(t, pgtest.Options{Durable: true})
	pool := w.postgres.New(t)
	w.pool = pool
	w.super = pgtest.Super(t, pool)
	w.databaseURL = pgtest.URL(pool)
	w.toRedis = relay.New(t, w.redis.Addr())

	env := []string{"DATABASE_URL=" + w.databaseURL}
	program.Run(t, env, "migrate")
	program.Run(t, env, "contributions", "sync")
	newTenant := func(name string) *tenant {
		// Only a steward is shown the correlation ids of baseline changes.
		return &tenant{name: name, token: program.Run(t, env, "token", "create", "--tenant", name, "--role", "steward")}
	}
	for i := range tenants {
		w.tenants = append(w.tenants, newTenant(fmt.Sprintf("t%02d", i)))
	}
	w.prober = newTenant("prober")
	w.crowders = []*tenant{newTenant("crowd0"), newTenant("crowd1"), newTenant("crowd2")}
	// The last node's bound is short, so that a short run outlasts it.
	for i, maxStaleness := range []time.Duration{30 * time.Second, 30 * time.Second, 2 * time.Second} {
		n := &node{name: fmt.Sprint("node", i), database: relay.New(t, pgtest.Addr(pool)), maxStaleness: maxStaleness}
		n.Server = program.Start(t, []string{
			"DATABASE_URL=" + pgtest.URLVia(pool, n.database.Addr()) + "&application_name=" + n.name,
			"CACHE_ENABLED=true", "REDIS_URL=redis://" + w.toRedis.Addr(), "LOCK_DISTRIBUTED_TTL=1",
			"ACUAN_MAX_STALENESS=" + maxStaleness.String(), "ACUAN_LOG_LEVEL=error",
		})
		n.front = relay.New(t, n.Addr())
		w.nodes = append(w.nodes, n)
	}

	if program.servesRemote {
		w.connectRemote(program.Run(t, env, "token", "create", "--all-tenants", "--role", "reader"))
	}

	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)
	w.direct = &http.Client{Transport: transport, Timeout: 10 * time.Second}
	random, mu := w.random(0), new(sync.Mutex)
	w.retryThrough(roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		mu.Lock()
		r.URL.Host = pick(random, w.nodes).front.Addr()
		mu.Unlock()
		return transport.RoundTrip(r)
	}))
	return w
}

func (w *world) retryThrough(base http.RoundTripper) {
	// Clients that waited 30 s for a failing database would sit out most of the faults.
	impatient := roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := base.RoundTrip(r)
		if err == nil && response.StatusCode == http.StatusServiceUnavailable {
			response.Header.Set("Retry-After", "1")
		}
		return response, err
	})
	w.retrying = &http.Client{Timeout: 2 * time.Minute, Transport: &idempotency.Transport{
		Base: impatient, MaxAttempts: 1000, AttemptTimeout: 15 * time.Second, MinBackoff: 10 * time.Millisecond, MaxBackoff: 200 * time.Millisecond,
	}}
}

func (w *world) anyNode(who *tenant) proctest.Client {
	return proctest.Client{HTTP: w.retrying, URL: w.nodes[0].URL(), Token: who.token}
}

func (w *world) at(n *node, who *tenant) proctest.Client {
	return proctest.Client{HTTP: w.direct, URL: "http://" + n.front.Addr(), Token: who.token}
}

func (w *world) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
