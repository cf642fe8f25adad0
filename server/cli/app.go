package cli

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// App is what a program adds to the command line. The zero App is the plain server.
type App struct {
	// Name names the program in help, and its default data folder. Default "acuan".
	Name string
	// Contributions are the value sets that the program declares.
	Contributions []contribution.Module
	// Migrate and CheckSchema look after the program's own tables. They run after Acuan's.
	Migrate, CheckSchema func(context.Context, *pgxpool.Pool) error
	// Mount adds the program's routes, which run inside the server's limits, logging
	// and metrics, and check their callers themselves. The context ends once the
	// last request has finished.
	Mount func(ctx context.Context, mux *http.ServeMux, env Env) error
}

// Env is what serve has built, for [App.Mount]. Serve closes all of it.
type Env struct {
	Pool *pgxpool.Pool
	// Embedded says that the database is the program's own, not DATABASE_URL.
	Embedded      bool
	Service       *refdata.Service
	Authenticator access.Authenticator
	Idempotency   Idempotency
	Locks         Locks
	// Logger adds the correlation id when it is given a request's context.
	Logger *slog.Logger
}

// Idempotency is what an [idempotency.Engine] for the program's routes needs.
type Idempotency struct {
	// Store commits its record in the handler's transaction: see pgstore.Tx. It
	// is nil if IDEMPOTENCY_ENABLED is false.
	Store   idempotency.Store
	TTL     time.Duration           // IDEMPOTENCY_TTL
	Observe func(idempotency.Event) // feeds /metrics
}

// Locks is the Locker and the settings for the program's use of it.
type Locks struct {
	// Locker is nil if LOCK_DISTRIBUTED_ENABLED is false.
	Locker *lock.Locker
	// Wait is how long to wait for a locked record: the sum of the delays of
	// LOCK_DISTRIBUTED_RETRY. Zero, as with the strategy reject, means one try.
	Wait           time.Duration
	TTL            time.Duration // LOCK_DISTRIBUTED_TTL
	MaxResourceTTL time.Duration // LOCK_RESOURCE_MAX_TTL
}
