package pgbound

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// marksSQL lists the marks and leases in this database.
	marksSQL = `
		SELECT pid, classid = ` + leaseClass + ` AS is_lease, objid::int4 AS id FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 2 AND classid IN (` + markClass + `, ` + leaseClass + `)
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

	// leaseSQL takes the length of a lease in milliseconds, and the marks.
	leaseSQL = `
		BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = %d;
		SELECT pg_try_advisory_xact_lock_shared(` + leaseClass + `, id) FROM unnest(%s) AS id;`

	// renewSQL takes the marks, and leaseSQL for them. Locks of the session bridge the two transactions,
	// so that no other node finds a lease missing. It is one message, which a pooler keeps on one connection.
	renewSQL = `
		SELECT pg_try_advisory_lock_shared(` + leaseClass + `, id) FROM unnest(%[1]s) AS id;
		COMMIT; %[2]s
		SELECT pg_advisory_unlock_shared(` + leaseClass + `, id) FROM unnest(%[1]s) AS id;`

	// begunSQL takes marks, and tells whether any of their transactions has reached the server.
	begunSQL = `SELECT (count(*) > 0)::text FROM (` + marksSQL + `) AS marks WHERE NOT is_lease AND id = ANY (%s)`

	// unleasedSQL takes the length of a lease too. Reading pg_locks holds up other sessions
	// for a moment, so it is read only if there is an old transaction.
	unleasedSQL = `
		WITH old AS (
			SELECT pid FROM pg_stat_activity
			WHERE datname = current_database() AND xact_start < clock_timestamp() - %d * interval '1 ms'),
		marks AS (` + marksSQL + ` AND EXISTS (SELECT FROM old))
		SELECT coalesce(json_agg(id), '[]')::text FROM marks
		WHERE NOT is_lease AND pid IN (SELECT pid FROM old) AND id NOT IN (SELECT id FROM marks WHERE is_lease)`

	// terminateSQL takes the marks. A session that this role may not end must not cost the leases.
	terminateSQL = `
		DO $$
		DECLARE
			victim int;
		BEGIN
			FOR victim IN SELECT pid FROM (` + marksSQL + `) AS marks WHERE NOT is_lease AND id = ANY (%s) LOOP
				BEGIN
					PERFORM pg_terminate_backend(victim);
				EXCEPTION WHEN insufficient_privilege THEN
					RAISE WARNING 'acuan: may not end session %%, whose client has stopped', victim;
				END;
			END LOOP;
		END $$`
)

// A round is what a watcher sends once in each interval.
type round struct {
	wasLeasing bool // the last round left its transaction open
	lease      time.Duration
	leases     []int32 // this node's marks that need a lease
	abandoned  []int32 // this node's marks whose connections were given up
	lastChance []int32 // marks to terminate if they still have no lease
	logger     *slog.Logger
}

// An outcome is what a round has found.
type outcome struct {
	leasing  bool    // it has left its transaction open
	unleased []int32 // the marks of the old transactions that have no lease
	err      error
}

func (r round) run(ctx context.Context, session Session) (o outcome) {
	o.leasing, o.err = r.renewLeases(ctx, session)
	if o.err == nil {
		o.unleased, o.err = r.endUnleased(ctx, session)
	}
	return o
}

// renewLeases begins a new transaction each time, which drops the leases of finished work.
func (r round) renewLeases(ctx context.Context, session Session) (leasing bool, err error) {
	if len(r.leases) == 0 {
		if r.wasLeasing {
			err = session.Exec(ctx, "COMMIT")
		}
		return false, err
	}
	marks := intArray(r.leases)
	sql := fmt.Sprintf(leaseSQL, r.lease.Milliseconds(), marks)
	if r.wasLeasing {
		sql = fmt.Sprintf(renewSQL, marks, sql)
	}
	if err := session.Exec(ctx, sql); err != nil {
		return false, err
	}
	// The marked work may only be waiting in a pooler's queue, for the very connection that the leases hold.
	begun, err := session.QueryText(ctx, fmt.Sprintf(begunSQL, marks))
	if err != nil || begun == "true" {
		return true, err
	}
	return false, session.Exec(ctx, "COMMIT")
}

func (r round) endUnleased(ctx context.Context, session Session) (unleased []int32, err error) {
	list, err := session.QueryText(ctx, fmt.Sprintf(unleasedSQL, r.lease.Milliseconds()))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(list), &unleased); err != nil {
		return nil, err
	}
	victims := slices.Clone(r.abandoned)
	for _, id := range unleased {
		if slices.Contains(r.lastChance, id) {
			r.logger.Warn("ending a PostgreSQL transaction whose node has stopped or is cut off")
			victims = append(victims, id)
		}
	}
	if len(victims) == 0 {
		return unleased, nil
	}
	return unleased, session.Exec(ctx, fmt.Sprintf(terminateSQL, intArray(victims)))
}

func intArray(ids []int32) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(int(id))
	}
	return "ARRAY[" + strings.Join(texts, ",") + "]"
}
