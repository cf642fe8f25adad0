package main

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func init() {
	register("S2", readsOverHTTP)
	register("S3", writesOverHTTP)
}

const httpClients = 16

// servedLists is the whole server, with its tokens, limits and metrics.
type servedLists struct {
	lists
	addr string
}

func serveLists(b *B) servedLists {
	pool := b.Postgres(server.Migrate)
	s, err := server.New(b.Context(), server.Config{Pool: pool, Logger: slog.New(slog.DiscardHandler)})
	b.Must(err)
	b.Cleanup(func() { b.Must(s.Close()) })
	return servedLists{lists{b, s.Service(), pool}, b.listen(s)}
}

// requestHead is a request without its last headers, by a new steward of the tenant.
func (s servedLists) requestHead(tenant, method, target string) string {
	_, secret, err := server.CreateToken(s.Context(), s.pool, server.TokenInput{TenantID: tenant, Role: access.Steward})
	s.Must(err)
	return fmt.Sprintf("%s /api/v1/reference-data%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n", method, target, secret)
}

func readsOverHTTP(b *B) {
	s := serveLists(b)
	_, villages := villageFile(b)
	s.createSet("village")
	s.load("village", entriesOf(villages[:2000]))
	s.overrideSome("village", []string{"acme"}, 10)

	for _, read := range []struct {
		what, target string
		codes        int
	}{
		{"one code", "/resolve?valueSet=village&locale=en&code=" + villages[0][0], 1},
		{"a resolved list of 2,000", "/tenant-codes?valueSet=village&locale=en&mode=resolved", 2000},
	} {
		request := []byte(s.requestHead("acme", "GET", read.target) + "\r\n")
		ours := b.dial(s.addr, httpClients)
		header, err := ours[0].send(request)
		b.Must(err)
		body := bytes.Clone(ours[0].body.Bytes())
		if got := bytes.Count(body, []byte(`"label":`)); got != read.codes {
			b.Fatalf("%s: %d codes", read.what, got)
		}
		header.Del("Date")
		bare := b.dial(b.listen(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			maps.Copy(w.Header(), header)
			_, _ = w.Write(body)
		})), httpClients)

		side := func(clients []*leanClient) func() float64 {
			return func() float64 {
				return b.Rate(httpClients, 400*time.Millisecond, func(caller, _ int) error { return errorOf(clients[caller].send(request)) })
			}
		}
		m := b.Medians(7, side(ours), side(bare))
		b.AtLeast(read.what+" with a token, requests/s, against bare net/http", m[0], m[1], 0.7)
	}
}

func writesOverHTTP(b *B) {
	s := serveLists(b)
	s.createSet("product")
	b.Must(errorOf(s.pool.Exec(b.Context(), `CREATE TABLE bare (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body text NOT NULL)`)))
	bare := func(connections int) func() float64 {
		return func() float64 {
			return b.Rate(connections, time.Second, func(int, int) error {
				return pgx.BeginFunc(b.Context(), s.pool, func(tx pgx.Tx) error {
					return errorOf(tx.Exec(b.Context(), `INSERT INTO bare (body) VALUES ($1)`, "A product"))
				})
			})
		}
	}

	var sent atomic.Int64
	clients := b.dial(s.addr, httpClients)
	creates := func(tenantOf func(caller int) string, target, members string) func() float64 {
		heads := make([]string, httpClients)
		for caller := range heads {
			heads[caller] = s.requestHead(tenantOf(caller), "POST", target)
		}
		return func() float64 {
			return b.Rate(httpClients, time.Second, func(caller, _ int) error {
				n := sent.Add(1)
				body := fmt.Sprintf(`{%s"code":"P%d","labels":[{"locale":"en","label":"A product"}]}`, members, n)
				return errorOf(clients[caller].send(fmt.Appendf(nil,
					"%sIdempotency-Key: %d\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", heads[caller], n, len(body), body)))
			})
		}
	}
	m := b.Medians(5, creates(func(int) string { return "platform" }, "/value-sets/product/codes", ""), bare(1))
	b.AtLeast("creates/s in one set, against one-row transactions on 1 connection", m[0], m[1], 0.5)
	m = b.Medians(5, creates(func(caller int) string { return fmt.Sprint("tenant", caller) }, "/tenant-codes", `"valueSet":"product",`), bare(httpClients))
	b.AtLeast("creates/s by 16 tenants, against one-row transactions on 16 connections", m[0], m[1], 0.25)

	var made int64
	b.Must(s.pool.QueryRow(b.Context(), `SELECT (SELECT sum(size) FROM acuan.value_sets) + (SELECT sum(size) FROM acuan.tenant_revisions)`).Scan(&made))
	if made != sent.Load() {
		b.Fatalf("%d codes for %d requests", made, sent.Load())
	}
}
