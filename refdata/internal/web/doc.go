// Package web holds what the HTTP API and the admin pages must do alike, so that
// the two cannot drift apart: deciding whether a caller may use a route
// ([Authorize]), running a change under its idempotency key ([Mutation]), giving
// an error its status ([Classify]) and sending a list as a file ([Download]).
//
// Only packages httpapi and admin import it.
package web
