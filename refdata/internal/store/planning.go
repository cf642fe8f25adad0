package store

import (
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// longList is the length from which a list costs more than planning its statement.
const longList = 100

// planLongListsAnew makes PostgreSQL plan a batch for its arguments if one is a long list.
// It would otherwise use a plan that it kept from when the table was small, until the table is
// next analyzed. That plan compares each row with each element: 2 s for 20,000 of both.
func planLongListsAnew(b *pgx.Batch) {
	hasLongList := func(q *pgx.QueuedQuery) bool { return slices.ContainsFunc(q.Arguments, isLongList) }
	if !slices.ContainsFunc(b.QueuedQueries, hasLongList) {
		return
	}
	// The setting is put back, since the transaction may be a host's.
	b.QueuedQueries = slices.Insert(b.QueuedQueries, 0,
		&pgx.QueuedQuery{SQL: `SELECT set_config('acuan.own_plan_cache_mode', current_setting('plan_cache_mode'), true)`},
		&pgx.QueuedQuery{SQL: `SELECT set_config('plan_cache_mode', 'force_custom_plan', true)`})
	b.Queue(`SELECT set_config('plan_cache_mode', current_setting('acuan.own_plan_cache_mode'), true)`)
}

func isLongList(argument any) bool {
	switch list := argument.(type) {
	case []string:
		return len(list) >= longList
	case []pgtype.UUID:
		return len(list) >= longList
	}
	return false
}
