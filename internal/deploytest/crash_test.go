//go:build deploy && unix

package deploytest

import (
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

// Numbers drawn by writes that did not commit need not be on disk, so after a crash
// PostgreSQL gives them out again. A cursor must not have passed them.
func TestFollowerMissesNothingWhenACrashTakesBackJournalNumbers(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{Durable: true, Settings: map[string]string{"wal_writer_delay": "10s", "autovacuum": "off"}})
	url := pgtest.URL(cluster.New(t))
	env := []string{"DATABASE_URL=" + url}
	proctest.Run(t, env, "migrate")
	importList(t, env, "list", "first", "--create")
	server := proctest.Start(t, env)
	u := signIn(t, proctest.Example(t), env, server, "acme").retrying()

	psql(t, url, "BEGIN; SELECT max(acuan.next_journal_seq()) FROM generate_series(1, 100); ROLLBACK")
	cursor := ask[struct{}](u, proctest.Get(proctest.Lists+"/events")).Meta.NextCursor
	must(t, cluster.Crash())
	must(t, cluster.Start())
	server.Restart(t)

	u.send(addCode("list", "AFTER", "after"))
	wantText(t, u.send(proctest.Get(proctest.Lists+"/events?cursor="+cursor)), "AFTER")
}
