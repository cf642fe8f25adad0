// Package faultrun holds the fault run, two tests behind the build tag deploy:
//
//	go test -tags deploy -v ./internal/faultrun -run TestFaultRun -seed 7 -length 5m
//
// Three server processes share one durable PostgreSQL and one Redis. Tenants edit
// their codes, adjust stock, import and roll back through retrying clients, while
// others read from every node and follow the events.
//
// In TestFaultRun servers are killed and frozen, the stores are restarted, and
// connections are cut and stalled. Clients write what they were told into a ledger,
// and the checker holds it against what the nodes answered and what they have at the end.
//
// In TestFaultRunWithLostWrites, PostgreSQL fails over to a lagging replica and is
// restored from older dumps. The checker holds the nodes against the database, and
// each revision and cursor against its earlier answers.
//
// The seed fixes the order of the faults and each client's choices, but not how they
// interleave. With -released the nodes are the last release, built from git's history.
// With -fault TEXT only the faults that have the text in their names are caused.
package faultrun
