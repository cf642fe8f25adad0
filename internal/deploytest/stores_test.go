//go:build deploy && unix

package deploytest

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func newDatabase(t *testing.T, options pgtest.Options) (url string, env []string) {
	url = pgtest.URL(pgtest.Private(t, options).New(t))
	return url, []string{"DATABASE_URL=" + url}
}

func TestPgBouncerInTransactionModeNeedsNoOption(t *testing.T) {
	t.Parallel()
	// Without prepared statements times arrive as text, in a style that the program must choose.
	options := pgtest.Options{Settings: map[string]string{"DateStyle": "SQL, DMY"}}
	env := []string{"DATABASE_URL=" + pgtest.PgBouncer(t, pgtest.Private(t, options).New(t), 4)}
	proctest.Run(t, env, "migrate")
	_, users := serve(t, env)

	// Tenants now take turns on the same few server connections.
	var clients sync.WaitGroup
	for i := range 16 {
		u := users[i%len(users)]
		clients.Go(func() {
			for range 10 {
				reply, err := proctest.Send[struct{ TenantCodes []struct{ TenantID string } }](t.Context(), u.Client, proctest.Get(proctest.Lists+"/tenant-codes?valueSet=list"))
				if codes := reply.Data.TenantCodes; err != nil || len(codes) != 2 || codes[0].TenantID != u.tenant || codes[1].TenantID != u.tenant {
					t.Errorf("%s got %+v, %v", u.tenant, codes, err)
				}
			}
		})
	}
	clients.Wait()
}

func TestNodesMigrateAtOnce(t *testing.T) {
	t.Parallel()
	url, env := newDatabase(t, pgtest.Options{})
	// Both are held up at their first statement that creates anything.
	holder, err := pgtest.Connect(t, url).Begin(t.Context())
	must(t, err)
	defer holder.Rollback(t.Context())
	_, err = holder.Exec(t.Context(), "CREATE SCHEMA acuan")
	must(t, err)
	var nodes [2]*exec.Cmd
	var logs [2]bytes.Buffer
	for i := range nodes {
		nodes[i] = proctest.Example(t).Command(t, env, "migrate")
		nodes[i].Stderr = &logs[i]
		must(t, nodes[i].Start())
	}
	psql(t, url, `SET statement_timeout = '1min';
		DO $$ BEGIN WHILE (SELECT count(*) FROM pg_locks WHERE NOT granted) < 2 LOOP PERFORM pg_sleep(0.02); END LOOP; END $$`)
	must(t, holder.Rollback(t.Context()))
	for i, node := range nodes {
		if err := node.Wait(); err != nil {
			t.Errorf("%v: %s", err, &logs[i])
		}
	}
	serve(t, env)
}

func TestNewestPostgresAndValkey(t *testing.T) {
	t.Setenv("ACUAN_TEST_REDIS_BIN", filepath.Join(newestBin(t), "valkey-server"))
	valkey := redistest.New(t)
	_, env := newDatabase(t, pgtest.Options{BinDir: newestBin(t)})
	proctest.Run(t, env, "migrate")
	serve(t, append(env, "CACHE_ENABLED=true", "REDIS_URL=redis://"+valkey.Addr()))
	reply, err := valkey.Command("INFO", "server", "keyspace")
	must(t, err)
	info, err := reply.ToString()
	must(t, err)
	wantText(t, info, "valkey_version", "db0:keys=")
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	redis := redistest.NewSentinel(t)
	_, env := newDatabase(t, pgtest.Options{})
	env = append(env, "CACHE_ENABLED=true", "REDIS_URL=redis://"+redis.Sentinels[0].Addr()+
		"?master_set="+redistest.MasterSet+"&addr="+redis.Sentinels[1].Addr()+"&addr="+redis.Sentinels[2].Addr())
	proctest.Run(t, env, "migrate")
	_, users := serve(t, env)

	redis.Lag(t)
	u, unreplicated := users[0].retrying(), addCode("list", "LATE", "late")
	first := u.send(unreplicated)
	redis.Failover(t)
	u.wantReplay(unreplicated, first)
	journey(t, env, "after_failover", u)
}

func TestSchemaMustSuitTheProgram(t *testing.T) {
	t.Parallel()
	url, env := newDatabase(t, pgtest.Options{})
	env = append(env, "ACUAN_ADDR=127.0.0.1:0")
	wantRefusal(t, proctest.Example(t).Command(t, env, "serve"), "migration is due", "run the migrate command")
	proctest.Run(t, env, "migrate")
	psql(t, url, "INSERT INTO acuan.refdata_migrations (version) SELECT -max(abs(version)) - 1 FROM acuan.refdata_migrations")
	proctest.Run(t, env, "token", "list") // that migration lets older programs run
	psql(t, url, "INSERT INTO acuan.refdata_migrations (version) SELECT max(abs(version)) + 1 FROM acuan.refdata_migrations")
	for _, command := range [][]string{{"serve"}, {"migrate"}, {"resolve", "list"}} {
		wantRefusal(t, proctest.Example(t).Command(t, env, command...), "newer than this program", "upgrade the program")
	}
}
