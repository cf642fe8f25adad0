package refdata_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/refdata"
)

// hold keeps the fixture's set locked by a host's transaction, until release is called.
func (f fixture) hold() (release func()) {
	ctx := f.t.Context()
	tx := must(pgtest.Connect(f.t, pgtest.URL(f.pool)).Begin(ctx))(f.t)
	release = func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }
	f.t.Cleanup(release)
	must(f.WithTx(tx).CreateCode(ctx, steward, set, refdata.CodeInput{Code: "HELD", Labels: en("held")}))(f.t)
	return release
}

func TestWritersThatWaitForASetLeaveThePoolToOthers(t *testing.T) {
	holder := newFixture(t)
	ctx := t.Context()
	f := node(t, reconnect(t, pgtest.URL(holder.pool), func(c *pgxpool.Config) { c.MaxConns = 4 }), refdata.Config{})
	must(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "other", Name: "Other"}))(t)
	release := holder.hold()

	const writers = 20
	var waiting errgroup.Group
	acquired := f.pool.Stat().AcquireCount()
	for i := range writers {
		waiting.Go(func() error {
			code := fmt.Sprint("C", i)
			if i%2 == 0 {
				return errOf(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: code, Labels: en("c")}))
			}
			editor := refdata.Actor{TenantID: code, Subject: "editor"}
			return errOf(f.CreateTenantCode(ctx, editor, refdata.TenantCodeInput{ValueSet: set, Code: code, Labels: en("c")}))
		})
	}
	eventually(t, "all have asked, and none holds a connection", func() bool {
		stat := f.pool.Stat()
		return stat.AcquireCount() >= acquired+writers && stat.AcquiredConns() == 0
	})
	must(f.CreateCode(ctx, steward, "other", refdata.CodeInput{Code: "A", Labels: en("a")}))(t)

	release()
	equal(t, waiting.Wait(), nil)
	equal(t, f.count("acuan.codes"), writers/2+1)
}

func TestAWaitForASetEnds(t *testing.T) {
	f := newFixture(t)
	f.hold()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	tx := must(f.pool.Begin(ctx))(t)
	defer tx.Rollback(ctx)
	must(tx.Exec(ctx, `SET LOCAL lock_timeout = '1h'`))(t)

	var own error
	var waiting sync.WaitGroup
	waiting.Go(func() { _, own = f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "A", Labels: en("a")}) })
	_, hosts := f.WithTx(tx).CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: "X", Labels: en("x")})
	waiting.Wait()
	refused(t, own, refdata.ErrUnavailable, set, "another write")
	refused(t, hosts, refdata.ErrUnavailable, set, "another write")

	var setting string
	equal(t, tx.QueryRow(ctx, `SHOW lock_timeout`).Scan(&setting), nil) // the host's transaction is whole
	equal(t, setting, "1h")
}

func TestWritesAndReadsGetPastStalledConnections(t *testing.T) {
	direct := newFixture(t)
	link := relay.New(t, pgtest.Addr(direct.pool))
	f := node(t, pgtest.Connect(t, pgtest.URLVia(direct.pool, link.Addr())), refdata.Config{Logger: quiet})
	t.Cleanup(link.Close) // first, or closing the pools waits for the stalled connections
	f.create("A", "old")
	equal(t, f.label("", "A"), "old")

	link.StallOpen()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for errOf(f.UpdateCode(ctx, steward, ref("A"), relabel("new"))) != nil {
		if ctx.Err() != nil {
			t.Fatal("no write got through in 30 s")
		}
	}
	eventually(t, "the write is read", func() bool {
		code, err := f.ResolveCode(t.Context(), "", set, "A", refdata.Options{})
		return err == nil && code.Label == "new"
	})
}
