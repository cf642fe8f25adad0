// Package storetest is the contract of an idempotency.Store, as tests.
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, newStore(t), newStore(t))
//	}
//
// [Run] drives a store through the real middleware, as two servers that share its data.
// [Churn] checks that keys leave nothing behind in the process.
package storetest
