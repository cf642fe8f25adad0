// Package store has all the SQL of reference data: reads, locked writes, the
// journal, and the polling that finds other nodes' changes. Only package refdata
// imports it. It checks no rules; the Service does that between a read and a save.
//
// Round trips are most of what a small write costs, so statements travel in
// batches. A use case lists what it needs in [Reads], which are sent together with
// the lock that [LockSet] or [LockTenant] takes. The write that comes back saves
// rows, their history and the [JournalEntry] in one more round trip.
//
// [Source] loads layers for the cache, on connections of its own.
package store
