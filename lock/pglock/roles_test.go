package pglock_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
	"github.com/acuan/acuan/lock/pglock"
)

func TestTheDocumentedGrantsSuffice(t *testing.T) {
	t.Parallel()
	owner := pgtest.New(t, pglock.Migrate)
	super, role := pgtest.Super(t, owner), "app_"+strings.ToLower(rand.Text())
	_, err := super.Exec(t.Context(), fmt.Sprintf(`
		CREATE ROLE %[1]s;
		GRANT USAGE ON SCHEMA acuan TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON acuan.locks, acuan.lock_waiters TO %[1]s;
		GRANT USAGE, UPDATE ON SEQUENCE acuan.lock_serial TO %[1]s;
		GRANT SELECT ON acuan.lock_migrations TO %[1]s`, role))
	rig.Must(t, err)
	config := super.Config()
	config.ConnConfig.RuntimeParams["role"] = role
	app, err := pgxpool.NewWithConfig(t.Context(), config)
	rig.Must(t, err)
	t.Cleanup(app.Close)

	rig.Must(t, pglock.CheckSchema(t.Context(), app))
	locker, req := rig.Locker(t, newStore(t, app, pglock.Config{}), lock.Config{StrictOrder: true}), rig.Request(time.Minute, "k")
	lease := rig.Acquire(t, locker, req)
	req.MaxWait = time.Millisecond
	_, err = locker.Acquire(t.Context(), req)
	rig.WantError(t, err, lock.ErrNotAcquired)
	rig.Must(t, lease.Extend(t.Context(), time.Hour))
	rig.Must(t, lease.Release())
}
