package refdata_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata"
)

// After five runs PostgreSQL may keep one plan for a statement. One that was made for a small
// table compares each row with each of the ids, which takes minutes once the list is large.
func TestALargeImportIsNotRunByThePlanOfASmallOne(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	tx := must(f.pool.Begin(ctx))(t)
	defer func() { _ = tx.Rollback(ctx) }()
	inside := f
	inside.Service = f.WithTx(tx)
	load := func(size, edition int) {
		entries := make([]refdata.Entry, size)
		for i := range entries {
			entries[i] = entry(fmt.Sprint("C", i), fmt.Sprint("Edition ", edition))
		}
		inside.load(entries...)
	}
	ask := func(sql string) string {
		rows, _ := tx.Query(ctx, sql)
		return must(pgx.CollectOneRow(rows, pgx.RowTo[string]))(t)
	}
	const runsOfKeptPlan = `SELECT sum(generic_plans)::text FROM pg_prepared_statements WHERE statement LIKE 'INSERT INTO acuan.code_history%ANY%'`

	ask(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true)`) // as if after five runs
	load(3, 1)
	load(3, 2)
	equal(t, ask(runsOfKeptPlan), "1")
	load(300, 3)
	before := ask(runsOfKeptPlan)
	load(300, 4)
	if after := ask(runsOfKeptPlan); after != before {
		t.Errorf("the kept plan had run %s times, and after a change to 300 codes %s times", before, after)
	}
	if mode := ask(`SHOW plan_cache_mode`); mode != "force_generic_plan" {
		t.Errorf("the host's plan_cache_mode has become %s", mode)
	}
}
