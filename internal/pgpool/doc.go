// Package pgpool opens the pools that Acuan owns, so that all of them get over a
// connection that stalls. A host's pool is never changed.
//
// [Clone] gives a small pool beside the host's, for work that must not wait behind
// the host's requests. Any package that talks to PostgreSQL may import it.
package pgpool
