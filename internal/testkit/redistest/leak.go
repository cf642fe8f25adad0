package redistest

// DelayedRefresh names, for goleak to ignore, a goroutine of rueidis: its refresh
// of a Cluster's topology sleeps out a random delay even if the client is closed.
const DelayedRefresh = "github.com/redis/rueidis.(*call).DelayDo.func1"
