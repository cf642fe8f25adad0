// Package storetest is the contract of an idempotency.Store, as tests. Only tests import it.
//
//	func TestStore(t *testing.T) {
//		server := startServer(t)
//		storetest.Run(t, func(t *testing.T) idempotency.Store { return connect(t, server) })
//	}
//
// [Run] drives a store through the real middleware, as two servers that share its data.
// [Churn] checks that keys leave nothing behind in the process.
package storetest
