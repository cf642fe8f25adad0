//go:build deploy && unix

package faultrun

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/testkit/relay"
)

const (
	faultLasts = 500 * time.Millisecond
	// A node has this long to notice that PostgreSQL is back.
	reconnectWithin = time.Second
)

type fault struct {
	name  string
	cause func(*node)
}

func (w *world) faults() []fault {
	restartPostgres := func(end func() error) func(*node) {
		return func(*node) {
			w.withoutPostgres(w.nodes, func() {
				w.must(end())
				w.must(w.postgres.Start())
			})
			w.super.Reset()
		}
	}
	restartRedis := func(end func(), start func() error) func(*node) {
		return func(*node) {
			end()
			time.Sleep(faultLasts)
			w.must(start())
		}
	}
	disturb := func(r *relay.Relay, how func(), lasts time.Duration) {
		how()
		time.Sleep(lasts)
		r.Heal()
	}
	loseReplies := func(r *relay.Relay) { disturb(r, func() { r.Swallow(relay.ToClient) }, faultLasts) }
	return []fault{
		{"kill a server", func(n *node) { n.Restart(w.t) }},
		{"kill a server in the commit of an import", func(*node) { w.killMidCommit() }},
		{"freeze a server in the commit of an import", func(*node) { w.freezeMidCommit() }},
		{"leave a host's transaction open", func(*node) { w.leaveHostTransactionOpen() }},
		{"stall a server's open connections", w.stallConnections},
		{"restart PostgreSQL", restartPostgres(w.postgres.Stop)},
		{"crash PostgreSQL", restartPostgres(w.postgres.Crash)},
		{"restart Redis", restartRedis(w.redis.Stop, w.redis.Restart)},
		{"restart Redis empty", restartRedis(w.redis.Kill, w.redis.RestartEmpty)},
		{"lose Redis's replies", func(*node) { loseReplies(w.toRedis) }},
		{"lose a server's replies", func(n *node) { loseReplies(n.front) }},
		{"lose PostgreSQL's replies", func(n *node) { w.withoutPostgres([]*node{n}, func() { loseReplies(n.database) }) }},
		{"cut every connection", func(*node) {
			w.withoutPostgres(w.nodes, func() {
				w.toRedis.Cut()
				for _, n := range w.nodes {
					n.front.Cut()
					n.database.Cut()
				}
			})
		}},
		{"keep a server from PostgreSQL past its bound", func(*node) {
			n := w.nodes[len(w.nodes)-1]
			w.withoutPostgres([]*node{n}, func() { disturb(n.database, n.database.Refuse, n.maxStaleness+2*time.Second) })
		}},
	}
}

// causeFaults goes through all the faults in a seeded order, once and then until the time is up.
func (w *world) causeFaults(length time.Duration) {
	random, faults, began := w.random(1), w.faults(), time.Now()
	for round := 0; ; round++ {
		for _, i := range random.Perm(len(faults)) {
			if round > 0 && time.Since(began) > length {
				return
			}
			if !strings.Contains(faults[i].name, *only) {
				continue
			}
			w.t.Logf("%5.1fs %s", time.Since(began).Seconds(), faults[i].name)
			faults[i].cause(pick(random, w.nodes))
			time.Sleep(reconnectWithin + time.Duration(random.Int64N(int64(time.Second))))
		}
	}
}

func (w *world) withoutPostgres(nodes []*node, during func()) {
	from := time.Now()
	during()
	w.note(func() {
		for _, n := range nodes {
			w.outages = append(w.outages, outage{n, from, time.Now().Add(reconnectWithin)})
		}
	})
}

// committingSQL finds a transaction that has written baseline codes and now waits for the caller's.
const committingSQL = `SELECT application_name, backend_xid::text FROM pg_stat_activity JOIN pg_locks USING (pid)
	WHERE relation = 'acuan.codes'::regclass AND mode = 'RowExclusiveLock' AND backend_xid IS NOT NULL
	AND backend_type = 'client backend' AND pg_backend_pid() = ANY(pg_blocking_pids(pid))`

// A caughtCommit is an import's commit that was seen half done.
type caughtCommit struct {
	node             *node
	set, transaction string
}

// catchCommit holds an import's commit up at its change of status, which follows
// its codes, and harms the server that is seen waiting there.
func (w *world) catchCommit(harm func(*node)) caughtCommit {
	ctx := w.t.Context()
	caught := caughtCommit{set: importedSets[0]}
	found := within(time.Minute, func() bool {
		err := pgx.BeginFunc(ctx, w.super, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, `SELECT FROM acuan.imports WHERE status = 'validated' AND set_key = $1 FOR UPDATE SKIP LOCKED`, caught.set)
			if err != nil {
				return err
			}
			time.Sleep(100 * time.Millisecond)
			var name string
			if err := tx.QueryRow(ctx, committingSQL).Scan(&name, &caught.transaction); err != nil {
				return err
			}
			caught.node = w.nodes[slices.IndexFunc(w.nodes, func(n *node) bool { return n.name == name })]
			harm(caught.node)
			return nil
		})
		if errors.Is(err, pgx.ErrNoRows) {
			return false
		}
		w.must(err)
		return true
	})
	if !found {
		w.t.Fatal("no import was caught in its commit")
	}
	return caught
}

func (w *world) statusOf(transaction string) (status string) {
	w.must(w.super.QueryRow(w.t.Context(), `SELECT pg_xact_status($1::text::xid8)`, transaction).Scan(&status))
	return status
}

// killMidCommit tries until a kill has undone a commit. One whose COMMIT was already sent goes through.
func (w *world) killMidCommit() {
	undone := within(time.Minute, func() bool {
		caught := w.catchCommit((*node).Kill)
		caught.node.Restart(w.t)
		return w.statusOf(caught.transaction) == "aborted"
	})
	if !undone {
		w.t.Fatal("no kill fell before an import's COMMIT")
	}
}
