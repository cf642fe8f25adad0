package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/internal/pgpool"
	"github.com/acuan/acuan/internal/postgres"
	"github.com/acuan/acuan/refdata"
)

const (
	defaultPoolSize = 20
	connectTimeout  = 10 * time.Second
	poolCloseWait   = 5 * time.Second
)

func (p *program) embedded() bool { return p.settings.DatabaseURL == "" }

// dataDir by default does not depend on the working directory.
func (p *program) dataDir() (string, error) {
	if p.settings.DataDir != "" {
		return filepath.Abs(p.settings.DataDir)
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, p.app.Name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set ACUAN_DATA_DIR or DATABASE_URL: %w", err)
	}
	return filepath.Join(home, ".local", "share", p.app.Name), nil
}

// startEmbedded starts the embedded PostgreSQL, or joins it if another command has.
func (p *program) startEmbedded(ctx context.Context) (*postgres.Server, error) {
	dir, err := p.dataDir()
	if err != nil {
		return nil, err
	}
	embedded, err := postgres.Start(ctx, postgres.Config{
		Dir: dir, BinDir: p.settings.PostgresBin, DownloadURL: p.settings.PostgresMirror, Logger: p.logger,
	})
	if err == nil {
		p.onExit(embedded.Close)
	}
	return embedded, err
}

func (p *program) connect(ctx context.Context) (*pgxpool.Pool, error) {
	url := p.settings.DatabaseURL
	if p.embedded() {
		embedded, err := p.startEmbedded(ctx)
		if err != nil {
			return nil, err
		}
		url = embedded.URL()
	}
	config, err := pgxpool.ParseConfig(url)
	if unreadable, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("DATABASE_URL: %w", unreadable)
	}
	// The library's errors quote the URL, and cannot find the password in a broken one.
	if err != nil || splitsPassword(url) || strings.Contains(config.ConnConfig.Host, "@") {
		return nil, errors.New("DATABASE_URL cannot be read: write postgres://user:password@host:port/database, " +
			"with special characters percent-encoded, and check its options")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	if !p.embedded() {
		if err := suitPooler(ctx, config.ConnConfig, url); err != nil {
			return nil, fmt.Errorf("PostgreSQL cannot be used: %w", err)
		}
	}
	pool, err := pgpool.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	p.onExit(func() error { return closePool(pool) })
	return pool, nil
}

// splitsPassword reports whether an unescaped slash has put part of a URL's
// password into its path, which errors show.
func splitsPassword(url string) bool {
	_, rest, isURL := strings.Cut(url, "://")
	rest, _, _ = strings.Cut(rest, "?")
	_, path, _ := strings.Cut(rest, "/")
	return isURL && strings.Contains(path, "@")
}

// closePool does not wait for ever on a request that outlasted the shutdown.
func closePool(pool *pgxpool.Pool) error {
	closed := make(chan struct{})
	go func() {
		pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-time.After(poolCloseWait):
		return errors.New("connections to PostgreSQL were still in use; their transactions are rolled back")
	}
}

// database returns a pool on tables that are up to date. Only the embedded
// database is migrated unasked.
func (p *program) database(ctx context.Context) (*pgxpool.Pool, error) {
	pool, err := p.connect(ctx)
	if err != nil {
		return nil, err
	}
	if p.embedded() {
		return pool, p.migrate(ctx, pool)
	}
	return pool, p.checkSchema(ctx, pool)
}

func (p *program) service(ctx context.Context) (*refdata.Service, *pgxpool.Pool, error) {
	pool, err := p.database(ctx)
	if err != nil {
		return nil, nil, err
	}
	service, err := refdata.New(ctx, pool, refdata.Config{Logger: p.logger})
	if err == nil {
		p.onExit(func() error { service.Close(); return nil })
	}
	return service, pool, err
}

// serviceFor returns a Service for work on one set. On the embedded database it
// syncs that set and its links' targets first, if the program declares it.
func (p *program) serviceFor(ctx context.Context, set string) (*refdata.Service, *pgxpool.Pool, error) {
	service, pool, err := p.service(ctx)
	if err == nil && p.embedded() {
		_, err = contribution.Sync(ctx, service, declaring(p.app.Contributions, set)...)
	}
	return service, pool, err
}
