package refdata_test

import (
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/migrations"
)

var quiet = slog.New(slog.DiscardHandler)

// logLines is a log that a test can read while a node writes to it.
type logLines struct {
	sync.Mutex
	text strings.Builder
}

func (l *logLines) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(line)
}

func (l *logLines) has(words string) bool {
	l.Lock()
	defer l.Unlock()
	return strings.Contains(l.text.String(), words)
}

// A way to lose writes gives a database, and then marks the last write that will survive.
type wayToLose func(t *testing.T) (pool *pgxpool.Pool, mark func() (lose func()))

var waysToLose = map[string]wayToLose{
	"failover": func(t *testing.T) (*pgxpool.Pool, func() func()) {
		cluster := pgtest.Private(t, pgtest.Options{})
		return cluster.New(t, migrations.Migrate), func() func() {
			replica := cluster.Replica(t)
			replica.Lag(t)
			return func() { replica.Promote(t) }
		}
	},
	"restore": func(t *testing.T) (*pgxpool.Pool, func() func()) {
		pool := pgtest.New(t, migrations.Migrate)
		return pool, func() func() {
			backup := pgtest.Dump(t, pool)
			return func() { backup.Restore(t) }
		}
	},
}

func TestNodesStayRightWhenWritesAreLost(t *testing.T) {
	t.Parallel()
	for name, way := range waysToLose {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			pool, mark := way(t)
			var log logLines
			f := node(t, pool, refdata.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
			must(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: set, Name: "n", OverridePolicy: refdata.PolicyExtendAndOverride}))(t)
			f.load(entry("A", "a"))
			viewer := refdata.Viewer{TenantID: "acme"}
			follow := func(cursor string) (refdata.Page[refdata.Event], error) {
				return f.ListEvents(ctx, viewer, refdata.EventQuery{Paging: refdata.Paging{Cursor: cursor}})
			}
			keptRevision := must(f.Revision(ctx, "acme", set, refdata.Options{}))(t)
			keptCursor := must(follow(""))(t).NextCursor

			lose := mark()
			f.load(entry("A", "a"), entry("B", "lost"))
			f.extend(acme, "X", "lost", "")
			lostRevisions := []string{
				must(f.Revision(ctx, "", set, refdata.Options{}))(t), must(f.Revision(ctx, "acme", set, refdata.Options{}))(t),
				"3.0", // as the first release would have named it
			}
			lostCursor := must(follow(keptCursor))(t).NextCursor
			lose()

			eventually(t, "the node forgets the lost codes", func() bool {
				page, err := f.List(ctx, "acme", set, refdata.ListQuery{})
				return err == nil && codesOf(page.Items) == "A"
			})
			eventually(t, "the loss is logged", func() bool { return log.has("has lost writes") })
			eventually(t, "the pool reconnects", func() bool { return errOf(f.GetValueSet(ctx, set)) == nil })
			equal(t, f.load(entry("A", "a"), entry("B", "again")).DiffSummary.Counts.Created, 1)
			f.extend(acme, "X", "again", "")

			for _, reader := range []fixture{f, node(t, pool, refdata.Config{})} {
				equal(t, reader.label("acme", "B"), "again")
				equal(t, reader.label("acme", "A", refdata.Options{Revision: keptRevision}), "a")
				for _, revision := range lostRevisions {
					refused(t, errOf(reader.ResolveCode(ctx, "acme", set, "B", refdata.Options{Revision: revision})), refdata.ErrInvalid, "lost")
				}
			}
			refused(t, errOf(follow(lostCursor)), refdata.ErrInvalid, "cursor", "lost")
			equal(t, len(must(follow(keptCursor))(t).Items), 2)
		})
	}
}

func TestAWriteDoesNotPlanFromLostWrites(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, migrations.Migrate)
	// Holding the poll in Observe keeps the node from noticing by itself.
	var polling sync.Mutex
	f := node(t, pool, refdata.Config{Logger: quiet, Observe: func(op refdata.Operation, _ time.Duration, _ error) {
		if op == refdata.OperationPoll {
			polling.Lock()
			defer polling.Unlock()
		}
	}})
	must(f.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: set, Name: "n"}))(t)
	f.load(entry("A", "a"))
	backup := pgtest.Dump(t, pool)
	f.load(entry("A", "a"), entry("B", "b"))
	equal(t, f.label("", "B"), "b")

	polling.Lock()
	defer polling.Unlock()
	backup.Restore(t)
	other := node(t, pool, refdata.Config{})
	other.create("M", "takes the lost version's number")
	equal(t, f.load(entry("A", "a"), entry("B", "b")).DiffSummary.Counts.Created, 1)
	equal(t, f.count("acuan.codes"), 3)
}

func TestAStandbyIsRefused(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{})
	pool := cluster.New(t, migrations.Migrate)
	f := node(t, pool, refdata.Config{MaxStaleness: time.Hour, Logger: quiet})
	must(f.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: set, Name: "n"}))(t)
	read := func() error { return errOf(f.Snapshot(t.Context(), "", set, refdata.Options{})) }
	equal(t, read(), nil)

	replica := cluster.Replica(t)
	started, err := refdata.New(t.Context(), pgtest.Connect(t, replica.URL(pool)), refdata.Config{})
	if err == nil {
		started.Close()
		t.Fatal("New accepts a standby")
	}
	replica.TakeOver(t)
	eventually(t, "reads are refused", func() bool { return errors.Is(read(), refdata.ErrUnavailable) })
	refused(t, errOf(f.ListEvents(t.Context(), refdata.Viewer{}, refdata.EventQuery{})), refdata.ErrUnavailable)
	cluster.Promote(t)
	eventually(t, "reads work again", func() bool { return read() == nil })
}
