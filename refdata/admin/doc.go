// Package admin serves the pages on which stewards look after reference data in
// a browser: value sets, codes, imports, a tenant's own codes and the audit
// trail. They are embedded in the program and load nothing from elsewhere.
//
// [New] returns a [Handler] to mount. People sign in with a token, which
// [Config.Sessions] exchanges for a cookie, or through a host's own
// [Config.Authenticator]. Their roles decide which controls they see.
//
// The pages hold no rules of their own; each change goes to the refdata.Service.
// States, counts and differences come from it too, and the pages only word them.
// Every form carries an idempotency key that is recorded in the transaction of
// its change, so a double click makes one change. It also carries what it first
// showed, so only the fields that were edited are saved, and a form that has
// gone stale is shown again with the other person's changes in it.
//
// routes.go lists the pages. A request is a visit (visit.go); a form is built in form.go,
// read in input.go and saved in save.go; problems.go words errors. Hosts and package
// server import this package.
package admin
