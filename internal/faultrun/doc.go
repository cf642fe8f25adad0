// Package faultrun holds the fault run, a test behind the build tag deploy:
//
//	go test -tags deploy -v ./internal/faultrun -run TestFaultRun -seed 7 -length 5m
//
// Three server processes share one durable PostgreSQL and one Redis. Tenants edit
// their codes, adjust stock, import and roll back through retrying clients, while
// others read from every node and follow the events. Meanwhile servers are killed,
// the stores are restarted and connections are cut.
//
// Clients write what they were told into a ledger, and the checker holds it against
// what the nodes answered and what they have at the end. The seed fixes the order of
// the faults and each client's choices, but not how they interleave.
package faultrun
