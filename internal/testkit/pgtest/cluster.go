package pgtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/postgres"
)

// Options describe a private cluster.
type Options struct {
	// Durable leaves fsync on, as a benchmark must.
	Durable bool
	// BinDir holds the binaries to run, in place of the installed ones.
	BinDir string
	// Settings are further server settings.
	Settings map[string]string
}

// Cluster is a server with databases for tests.
type Cluster struct {
	config    postgres.Config
	server    atomic.Pointer[postgres.Server]
	databases atomic.Int64
	templates sync.Map // the migrations' names to a func() (string, error)
}

// Private starts a cluster that is removed when the test ends.
func Private(tb testing.TB, opts Options) *Cluster {
	tb.Helper()
	c, err := start(opts, restartable)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := c.Close(); err != nil {
			tb.Error(err)
		}
	})
	return c
}

// Temporary starts a cluster outside a test. Its data goes as soon as it stops
// or this process ends, so it cannot be started again.
func Temporary(opts Options) (*Cluster, error) { return start(opts, temporary) }

// A lifetime says whether a cluster's data outlasts its server.
type lifetime int

const (
	restartable lifetime = iota
	temporary
)

func start(opts Options, life lifetime) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "acuan-pgtest-")
	if err != nil {
		return nil, err
	}
	settings := map[string]string{"max_connections": "300"}
	if !opts.Durable {
		maps.Copy(settings, map[string]string{"jit": "off", "wal_init_zero": "off"})
	}
	if !opts.Durable && life == temporary {
		// It gets no replica, so copying a database need not fill the log.
		maps.Copy(settings, map[string]string{"wal_level": "minimal", "max_wal_senders": "0"})
	}
	maps.Copy(settings, opts.Settings)
	c := &Cluster{config: postgres.Config{
		Dir: dir, BinDir: opts.BinDir, TCP: true, NoSync: !opts.Durable, Temporary: life == temporary, Settings: settings,
	}}
	if err := c.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	// The role has the schema's name, so a test's own tables would otherwise land in that.
	if err := c.exec("ALTER ROLE " + postgres.Role + " SET search_path = public"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Start brings the cluster back after Stop or Crash, at the same addresses.
func (c *Cluster) Start() error {
	server, err := postgres.Start(context.Background(), c.config)
	if err != nil {
		return err
	}
	if previous := c.server.Swap(server); previous != nil {
		return previous.Close()
	}
	return nil
}

// Stop shuts the server down in good order and keeps its data.
func (c *Cluster) Stop() error { return c.server.Load().Close() }

// Crash ends the server at once, so that Start has to recover.
func (c *Cluster) Crash() error { return c.server.Load().Crash() }

// Close stops the server and removes its data.
func (c *Cluster) Close() error { return errors.Join(c.Stop(), os.RemoveAll(c.config.Dir)) }

// New is the package's [New] on this cluster.
func (c *Cluster) New(tb testing.TB, migrate ...Migration) *pgxpool.Pool {
	tb.Helper()
	pool, drop, err := c.Open(migrate...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(drop)
	return pool
}

// Open returns a pool on a new database, and a function that closes and drops them.
func (c *Cluster) Open(migrate ...Migration) (pool *pgxpool.Pool, drop func(), err error) {
	template := "template0"
	if key, ok := templateKey(migrate); ok {
		template, err = c.template(key, migrate)
		if err != nil {
			return nil, nil, err
		}
		migrate = nil
	}
	name, pool, err := c.create(template, migrate)
	if err != nil {
		return nil, nil, err
	}
	return pool, func() {
		closePool(pool)
		// This fails on a stopped cluster, and then the database goes with it.
		_ = c.exec("DROP DATABASE " + name + " WITH (FORCE)")
	}, nil
}

func (c *Cluster) template(key string, migrate []Migration) (string, error) {
	build, _ := c.templates.LoadOrStore(key, sync.OnceValues(func() (string, error) {
		name, pool, err := c.create("template0", migrate)
		if err == nil {
			closePool(pool)
		}
		return name, err
	}))
	return build.(func() (string, error))()
}

func (c *Cluster) create(template string, migrate []Migration) (string, *pgxpool.Pool, error) {
	ctx := context.Background()
	name := fmt.Sprintf("test_%d", c.databases.Add(1))
	if err := c.exec(fmt.Sprintf("CREATE DATABASE %s OWNER %s TEMPLATE %s", name, postgres.Role, template)); err != nil {
		return "", nil, fmt.Errorf("pgtest: create a database: %w", err)
	}
	pool, err := pgxpool.New(ctx, c.server.Load().URLFor(postgres.Role, name)+"&pool_max_conns=16")
	if err != nil {
		return "", nil, err
	}
	clusters.Store(pool, c)
	for _, m := range migrate {
		if err := m(ctx, pool); err != nil {
			closePool(pool)
			return "", nil, fmt.Errorf("pgtest: migrate: %w", err)
		}
	}
	return name, pool, nil
}

func closePool(pool *pgxpool.Pool) {
	pool.Close()
	clusters.Delete(pool)
}

// exec keeps no pool, whose goroutine would upset a test that looks for leaks.
func (c *Cluster) exec(sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, c.server.Load().URLFor(postgres.Superuser, "postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// capturing matches the names of closures and method values, where one name can stand for different work.
var capturing = regexp.MustCompile(`\.func\d|-fm$`)

func templateKey(migrate []Migration) (key string, ok bool) {
	for _, m := range migrate {
		name := runtime.FuncForPC(reflect.ValueOf(m).Pointer()).Name()
		if capturing.MatchString(name) {
			return "", false
		}
		key += name + " "
	}
	return key, key != ""
}
