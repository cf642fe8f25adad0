package server_test

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

// sink is a connection that costs nothing.
type sink struct{ header http.Header }

func (s sink) Header() http.Header            { return s.header }
func (sink) Write(p []byte) (int, error)      { return len(p), nil }
func (sink) WriteHeader(int)                  {}
func (sink) SetWriteDeadline(time.Time) error { return nil }

// BenchmarkRequest has the server's own chain around an empty route, and the whole of one code.
func BenchmarkRequest(b *testing.B) {
	n := start(b, server.Config{Logger: slog.New(slog.DiscardHandler), Limits: server.Limits{RequestsPerSecond: 1 << 30}})
	n.Routes().HandleFunc("/empty", func(http.ResponseWriter, *http.Request) {})
	token := n.secret("acme", access.Reader)
	n.get(oneCode, token).want(b, 200)
	for name, path := range map[string]string{"chain": "/empty", "resolve": api + "/resolve"} {
		b.Run(name, func(b *testing.B) {
			r, w := bearer(token), sink{http.Header{}}
			r.URL.Path = path
			b.ReportAllocs()
			for b.Loop() {
				clear(w.header)
				n.ServeHTTP(w, r)
			}
		})
	}
	b.Run("token", func(b *testing.B) {
		r, authenticator := bearer(token), n.Authenticator()
		b.ReportAllocs()
		for b.Loop() {
			if _, err := authenticator.Authenticate(r); err != nil {
				b.Fatal(err)
			}
		}
	})
}
