// Package idempotency makes a write happen once, however often it is sent.
//
// A client gives each write an Idempotency-Key. The first request with a key runs, and its
// response is stored before it is sent. A retry gets that response again, with the header
// Idempotent-Replayed; a duplicate that arrives meanwhile waits for it; the same key with
// another request is refused with 422. Only a 2xx response is stored: a failure or a panic
// frees the key.
//
// # The engine
//
// [New] makes an [Engine] from a [Store] and a [Config], whose Scope says to whom a key
// belongs. [Engine.Require], [Engine.Optional] and [Engine.RequireIf] are net/http
// middleware. [Do] gives the same guarantee to a function call, for queue consumers and jobs.
// A refusal is an [*Error] with a [Kind], written as problem+json or by [Config.WriteError].
//
// # Stores
//
// [MemoryStore] serves one process. Package pgstore commits the record in the transaction of
// the work itself, so that the effect happens once through any crash. Package redisstore
// uses Redis alone, or in front of PostgreSQL. Package storetest checks a store of your own.
//
// # Inside the work
//
// The context has the work's [Key] and its engine ([FromContext], [IsEnabled]). [AfterCommit]
// defers a step until the record is committed. A handler's context does not end when its
// client hangs up, since the retry will want the result.
//
// # Clients
//
// [Transport] gives an http.Client keys and retries. [GenerateKey] makes a random key, and
// [BuildDeterministicKey] one from a business identity.
package idempotency
