// Package server puts Acuan's parts together as one [net/http.Handler], which a
// host mounts under its own mux and prefix, on its own pool.
//
//	/api/v1/reference-data/   the HTTP API
//	/admin/                   the stewards' pages
//	/healthz, /readyz         the process is up; PostgreSQL answers
//	/metrics                  Prometheus, if [Config.ServeMetrics] is set
//
// Run [Migrate], call [New], and [Server.Close] when done. Package cli is a
// whole program around it, with settings and an embedded PostgreSQL. No other
// package of Acuan imports this one.
//
// # Sign-in
//
// A host brings its own [Config.Authenticator]. Without one the server accepts
// its own tokens ([CreateToken], [RevokeToken]) and those of an [OIDC] provider,
// and the admin pages trade a token or a one-time link ([CreateLink]) for a
// session. Secrets are stored hashed. Each node keeps the hashes in memory and
// polls for changes, so a request needs no query to be recognised.
//
// # Each request
//
// A request gets a correlation id, has its Host checked, is authenticated once,
// and waits its turn under the [Limits]. Slow clients are cut off, and a panic
// becomes a logged 500. The [net/http.Server] is the host's: give it a
// ReadHeaderTimeout and an IdleTimeout.
//
// # The host's own work
//
// [Server.Routes] takes further routes, which get all of the above.
// [Server.Service], [Server.IdempotencyStore] and [Server.Locker] are there for them.
package server
