// Bench measures Acuan beside its peers, in one run on one machine.
//
//	go run .                         every row
//	go run . --rows S1,S8            some rows
//	go run . --json                  an array of {id, measure, ours, peer, ratio, target, met}
//	go run . --rows S4 --cpuprofile cpu.out
//
// A missed target is reported and does not fail the run; a row that cannot be
// measured does.
//
// Each area has files of its own that register its rows:
//
//	func init() { register("S11", recordedInsert) }
//
//	func recordedInsert(b *B) {
//		pool := b.Postgres(pgstore.Migrate)
//		m := b.Medians(5,
//			func() float64 { return b.Rate(16, time.Second, withRecord) },
//			func() float64 { return b.Rate(16, time.Second, bare) })
//		b.AtLeast("transactions/s, against the same without a record", m[0], m[1], 0.65)
//	}
//
// A [B] is also a testing.TB, so the helpers of the tests serve here too.
package main
