package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/cors"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata/httpapi"
)

// checkOrigins refuses what no browser would send as its Origin, and so would never match.
func checkOrigins(origins []string) error {
	for _, origin := range origins {
		u, err := url.Parse(origin)
		plain := err == nil && u.Host != "" && strings.EqualFold(origin, u.Scheme+"://"+u.Host)
		// A star stands for subdomains only: https://*example.com would let anyone in.
		if origin != "*" && (!plain || strings.Contains(strings.TrimPrefix(u.Host, "*."), "*")) {
			return fmt.Errorf("Config.AllowedOrigins has %q, want a scheme and a host alone, such as https://app.example.com", origin)
		}
	}
	return nil
}

// newCORS returns nil if no origin is allowed. Cookies are never allowed, so a page can do
// only what the token that it holds can.
func newCORS(origins []string) *cors.Cors {
	if len(origins) == 0 {
		return nil
	}
	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowedHeaders: []string{
			"Authorization", "Content-Type", "If-Match", "If-None-Match",
			idempotency.KeyHeader, httpapi.TenantHeader, httpapi.CorrelationHeader,
		},
		ExposedHeaders: []string{"ETag", "Retry-After", "Content-Disposition", idempotency.ReplayedHeader, httpapi.CorrelationHeader},
		MaxAge:         600,
	})
}

// answerOrigin adds the CORS headers to an answer of the API. It reports whether the
// request was a preflight, which it has then answered.
func (s *Server) answerOrigin(x *exchange) (preflight bool) {
	if s.cors == nil || x.area != areaAPI {
		return false
	}
	s.cors.HandlerFunc(&x.response, &x.request)
	return x.response.status != 0
}
