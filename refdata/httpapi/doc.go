// Package httpapi serves a [refdata.Service] over HTTP.
//
// [New] returns a handler for paths such as /value-sets and /resolve. Mount it
// under any prefix with [net/http.StripPrefix]. It describes itself at
// /openapi.yaml and /openapi.json, which need no token.
//
// A caller is recognised by the host's [access.Authenticator], and each route
// asks for one permission. Every mutation needs an Idempotency-Key: its effect,
// audit record, event and stored response commit in one transaction, so a retry
// gets the first answer and changes nothing.
//
// Every response is a JSON envelope, except an export and a 304. A host that
// refuses requests itself, for their rate say, uses [WriteError] to answer in
// the same form. The handler bounds each body; it leaves rates, concurrency and
// slow clients to the host. Package server is such a host, and asks [Handler.Cost]
// what each request would take.
//
// routes.go lists the routes, and route.go says what a row of that table can declare.
package httpapi
