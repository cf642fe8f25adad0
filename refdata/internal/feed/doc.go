// Package feed carries layers from a server to remote clients: the messages, their
// encoding, and the [Server] that makes them from a node's cache. Packages httpapi
// and remote import it. It knows neither HTTP nor a database.
//
// A client says which version of each layer it holds, and gets what differs. The server
// keeps nothing about clients between requests, so any node can answer any of them.
package feed
