package pgbound_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgbound"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// interval makes a lease last 3 s.
const interval = 300 * time.Millisecond

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func createItems(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, "CREATE TABLE items (n int)")
	return err
}

func newNode(t *testing.T, pool *pgxpool.Pool) *pgbound.Pool {
	node := pgbound.ShareWith(pool, pgbound.Config{Interval: interval, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(node.Close)
	return node
}

const lockItems = "LOCK TABLE items"

// hold locks the table, and then does the rest on a goroutine. It returns once the table is locked.
func hold(t *testing.T, node *pgbound.Pool, rest func(context.Context, pgx.Tx) error) <-chan error {
	t.Helper()
	locked, ended := make(chan error, 1), make(chan error, 1)
	go func() {
		ended <- node.BeginFunc(t.Context(), pgx.TxOptions{}, func(tx pgx.Tx) error {
			_, err := tx.Exec(t.Context(), lockItems)
			locked <- err
			return rest(t.Context(), tx)
		})
	}()
	select {
	case err := <-locked:
		check(t, err)
	case err := <-ended:
		t.Fatalf("the transaction ended at once: %v", err)
	}
	return ended
}

func awaitTable(t *testing.T, node *pgbound.Pool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	err := node.BeginFunc(ctx, pgx.TxOptions{}, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, lockItems)
		return err
	})
	if err != nil {
		t.Fatalf("the table stayed locked: %v", err)
	}
}

// pauses are the states in which a transaction can wait for its node. Each calls pause once.
var pauses = map[string]func(ctx context.Context, tx pgx.Tx, pause func()) error{
	"idle": func(_ context.Context, _ pgx.Tx, pause func()) error {
		pause()
		return nil
	},
	"in COPY": func(ctx context.Context, tx pgx.Tx, pause func()) error {
		data, writer := io.Pipe()
		go func() {
			_, _ = io.WriteString(writer, strings.Repeat("1\n", 100_000))
			pause()
			_ = writer.Close()
		}()
		_, err := tx.Conn().PgConn().CopyFrom(ctx, data, "COPY items FROM STDIN")
		return errors.Join(err, data.Close())
	},
	"in the middle of a result": func(ctx context.Context, tx pgx.Tx, pause func()) error {
		rows, _ := tx.Query(ctx, "SELECT repeat('x', 1000), generate_series(1, 50000)")
		rows.Next()
		pause()
		rows.Close()
		return rows.Err()
	},
}

// testBounds checks both halves of the promise, for nodes that reach PostgreSQL at the URL that connect gives.
func testBounds(t *testing.T, connect func(*testing.T) (pool *pgxpool.Pool, addr string)) {
	const options = "&default_query_exec_mode=exec"
	run := func(name string, test func(*testing.T)) <-chan bool { // these mostly sleep, so all run at once
		done := make(chan bool, 1)
		go func() { done <- t.Run(name, test) }()
		return done
	}
	var tests []<-chan bool
	for name, work := range pauses {
		tests = append(tests, run("a node cut off "+name+" loses its transaction", func(t *testing.T) {
			pool, addr := connect(t)
			link := relay.New(t, addr)
			far := newNode(t, pgtest.Connect(t, pgtest.URLVia(pool, link.Addr())+options))
			resume := make(chan struct{})
			ended := hold(t, far, func(ctx context.Context, tx pgx.Tx) error {
				return work(ctx, tx, func() {
					time.Sleep(3 * interval) // it has a lease by now
					link.Stall(relay.Both)
					<-resume
				})
			})
			defer func() {
				link.Heal()
				close(resume)
				if <-ended == nil {
					t.Error("the lost transaction reported a commit")
				}
			}()
			awaitTable(t, newNode(t, pgtest.Connect(t, pgtest.URLVia(pool, addr)+options)))
		}), run("a slow node "+name+" keeps its transaction", func(t *testing.T) {
			pool, addr := connect(t)
			url := pgtest.URLVia(pool, addr) + options + "&pool_max_conns=1"
			newNode(t, pgtest.Connect(t, url))
			check(t, <-hold(t, newNode(t, pgtest.Connect(t, url)), func(ctx context.Context, tx pgx.Tx) error {
				return work(ctx, tx, func() { time.Sleep(18 * interval) })
			}))
		}))
	}
	for _, done := range tests {
		<-done
	}
}

func TestOnlyAStoppedNodeLosesItsTransaction(t *testing.T) {
	t.Parallel()
	testBounds(t, func(t *testing.T) (*pgxpool.Pool, string) {
		pool := pgtest.New(t, createItems)
		return pool, pgtest.Addr(pool)
	})
}

func TestUnmarkedTransactionIsLeftAlone(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, createItems)
	newNode(t, pool)
	check(t, pgx.BeginFunc(t.Context(), pool, func(pgx.Tx) error {
		time.Sleep(15 * interval)
		return nil
	}))
}

func TestWritesGoOnAfterOpenConnectionsStall(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, createItems)
	link := relay.New(t, pgtest.Addr(pool))
	far, err := pgxpool.New2(t.Context(), pgtest.URLVia(pool, link.Addr()), pgxpool.Options{MaxConns: 1})
	check(t, err)
	t.Cleanup(far.Close)
	node := newNode(t, far)
	awaitWatcher(t, pool)

	stalled := make(chan struct{})
	ended := hold(t, node, func(ctx context.Context, tx pgx.Tx) error {
		link.StallOpen()
		close(stalled)
		_, err := tx.Exec(ctx, "SELECT 1")
		return err
	})
	<-stalled
	awaitTable(t, node)
	if <-ended == nil {
		t.Error("the stalled transaction reported a commit")
	}
}

func awaitWatcher(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	const watching = `SELECT count(*) > 0 FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid() AND query LIKE '%is_lease%'`
	for found := false; !found; time.Sleep(10 * time.Millisecond) {
		check(t, pool.QueryRow(t.Context(), watching).Scan(&found))
	}
}
