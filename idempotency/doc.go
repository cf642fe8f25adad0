// Package idempotency makes a write happen once, however often it is sent.
//
// A client gives each write an Idempotency-Key. The first request with a key runs, and its
// response is stored before it is sent. A retry gets that response again, with the header
// Idempotent-Replayed; a duplicate that arrives meanwhile waits for it; the same key with
// another request is refused with 422. Only a success is stored, which is a 2xx, 301, 302
// or 303. A failure or a panic frees the key, unless the work has called [Keep].
//
// The package imports no database driver and no web framework. Any program may import it.
//
// # The engine
//
// [New] makes an [Engine] from a [Store] and a [Config], whose Scope says to whom a key
// belongs. [Engine.Require], [Engine.Optional] and [Engine.RequireIf] are net/http
// middleware; the modules ginidem and echoidem have them for gin and echo.
// [Do] gives the same guarantee to a function call, for queue consumers and jobs.
// A refusal is an [*Error] with a [Kind], written as problem+json or by [Config.WriteError].
//
// # Stores
//
// [MemoryStore] serves one process. Packages pgstore and sqlstore commit the record in the
// transaction of the work itself, so that the effect happens once through any crash. Package redisstore
// uses Redis alone, or in front of PostgreSQL. Package storetest checks a store of your own.
//
// # Inside the work
//
// The context has the work's [Key] and its engine ([FromContext], [IsEnabled]). [AfterCommit]
// defers a step until the record is committed. A handler's context does not end when its
// client hangs up, since the retry will want the result; see [Config.Linger].
//
// # Clients
//
// [Transport] gives an http.Client keys and retries. [GenerateKey] makes a random key, and
// [BuildDeterministicKey] one from a business identity.
package idempotency
