// Package remote gives any service the answers of an Acuan server, from its own memory.
//
//	lists, err := remote.New(ctx, remote.Config{URL: "https://lists.example.com", Token: token, CacheDir: dir})
//	defer lists.Close()
//	code, err := lists.ResolveCode(ctx, tenant, "currency", "IDR", reftype.Options{Locale: "id"})
//
// A [Port] is the server's own Resolver, run on copies of the same data: one baseline
// for each value set, and a small overlay for each tenant. Each is fetched on first use.
// One request then waits at the server, and brings changes as differences.
//
// With the server down, a Port answers from what it has for [Config.MaxStaleness], also
// after a restart if it has a [Config.CacheDir]. What it lacks is [reftype.ErrUnavailable],
// never "not found".
//
// Anything may import this package. It compiles no database driver.
package remote
