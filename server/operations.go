package server

import (
	"errors"
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/acuan/acuan/internal/migrate"
)

// operationRoutes need no token and pass no limit, so that they answer under overload.
func (s *Server) operationRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeHealth(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		err := s.keyring.refresh(r.Context())
		if err == nil {
			writeHealth(w, http.StatusOK, "ok")
			return
		}
		state := "database unreachable"
		if errors.Is(err, migrate.ErrStandby) {
			state = "database is a standby"
		}
		w.Header().Set("Retry-After", "2")
		writeHealth(w, http.StatusServiceUnavailable, state)
	})
	if s.config.ServeMetrics {
		mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	}
	return mux
}

func writeHealth(w http.ResponseWriter, status int, state string) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, `{"status":"`+state+`"}`+"\n")
}
