package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/access"
)

const (
	pollInterval = time.Second
	pollTimeout  = 3 * time.Second
	// pollPause is the least time between polls, however many callers ask for one.
	pollPause = 20 * time.Millisecond
	// freshFor is how old the last poll may be while PostgreSQL is reachable. By then
	// a poll of a silent server has failed, so no request has to wait for one.
	freshFor = pollInterval + pollTimeout + 500*time.Millisecond
	// reloadEvery drops what has expired, and finds rows that were changed by hand.
	reloadEvery = time.Minute
)

var errClosed = errors.New("the server is closed")

// keyring holds every live credential in memory and polls for changes. An
// unknown secret only brings the next poll forward, so a flood of them costs
// no memory and a bounded number of queries, and cannot crowd out a new token.
type keyring struct {
	pool     *pgxpool.Pool // one connection, so that it never waits behind requests
	maxStale time.Duration
	hurry    chan struct{}
	close    func()

	// Only the polling goroutine uses these.
	revision int64
	reloaded time.Time

	mu      sync.RWMutex
	live    map[digest]credential
	polled  time.Time // when the last good poll began
	failure error     // of the last poll
	next    *poll     // the poll that has yet to begin
}

type poll struct {
	done chan struct{}
	err  error
}

func openKeyring(ctx context.Context, host *pgxpool.Pool, maxStale time.Duration) (*keyring, error) {
	config := host.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	k := &keyring{pool: pool, maxStale: maxStale, hurry: make(chan struct{}, 1), next: &poll{done: make(chan struct{})}}
	if err := k.load(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	polling, stop := context.WithCancel(context.WithoutCancel(ctx))
	var done sync.WaitGroup
	done.Go(func() { k.run(polling) })
	k.close = func() {
		stop()
		done.Wait()
		pool.Close()
	}
	return k, nil
}

// lookup returns the credential of a secret of the given kind.
func (k *keyring) lookup(ctx context.Context, kind kind, secret string) (credential, error) {
	if !kind.issued(secret) {
		return credential{}, access.ErrUnauthenticated
	}
	hash := digestOf(secret)
	c, known, current := k.peek(hash)
	if !known || !current {
		err := k.refresh(ctx)
		if c, known, current = k.peek(hash); err != nil && (!known || !current) {
			return credential{}, fmt.Errorf("the token cannot be checked: %w", err)
		}
	}
	if !known {
		return credential{}, access.ErrUnauthenticated
	}
	return c, nil
}

// peek answers from memory, and says whether memory may be trusted.
func (k *keyring) peek(hash digest) (c credential, known, current bool) {
	now := time.Now()
	k.mu.RLock()
	defer k.mu.RUnlock()
	c, known = k.live[hash]
	if known && c.parent != nil {
		token, alive := k.live[digest(c.parent)]
		known = alive && !token.expired(now)
	}
	limit := freshFor
	if k.failure != nil {
		limit = k.maxStale + pollInterval
	}
	return c, known && !c.expired(now), now.Sub(k.polled) < limit
}

// refresh waits for a poll that begins after the call.
func (k *keyring) refresh(ctx context.Context) error {
	k.mu.RLock()
	next := k.next
	k.mu.RUnlock()
	select {
	case k.hurry <- struct{}{}:
	default:
	}
	select {
	case <-next.done:
		return next.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (k *keyring) run(ctx context.Context) {
	for {
		select {
		case <-k.hurry:
		case <-time.After(pollInterval - pollPause):
		case <-ctx.Done():
			k.mu.Lock()
			k.polled, k.next.err = time.Time{}, errClosed
			close(k.next.done)
			k.mu.Unlock()
			return
		}
		k.mu.Lock()
		this := k.next
		k.next = &poll{done: make(chan struct{})}
		k.mu.Unlock()

		bounded, cancel := context.WithTimeout(ctx, pollTimeout)
		this.err = k.load(bounded)
		cancel()

		k.mu.Lock()
		k.failure = this.err
		k.mu.Unlock()
		close(this.done)
		time.Sleep(pollPause)
	}
}

// load reads what has changed since the last poll or, now and then, everything.
func (k *keyring) load(ctx context.Context) error {
	began := time.Now()
	var revision int64
	if err := k.pool.QueryRow(ctx, `SELECT credential_revision FROM acuan.installation`).Scan(&revision); err != nil {
		return err
	}
	// The revision falls when a backup is restored.
	whole := revision < k.revision || began.Sub(k.reloaded) > reloadEvery
	var changed map[digest]credential
	var revoked []digest
	var err error
	switch {
	case whole:
		changed, _, err = k.read(ctx, `revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $1)`, began)
	case revision > k.revision:
		changed, revoked, err = k.read(ctx, `revision > $1`, k.revision)
	}
	if err != nil {
		return err
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	k.revision, k.polled = revision, began
	if whole {
		k.live, k.reloaded = changed, began
		return nil
	}
	maps.Copy(k.live, changed)
	for _, hash := range revoked {
		delete(k.live, hash)
	}
	return nil
}

func (k *keyring) read(ctx context.Context, where string, argument any) (live map[digest]credential, revoked []digest, err error) {
	live = map[digest]credential{}
	rows, _ := k.pool.Query(ctx, `SELECT hash, parent, tenant_id, subject, role, expires_at, revoked_at IS NOT NULL
		FROM acuan.credentials WHERE `+where, argument)
	var (
		hash    []byte
		c       credential
		role    access.Role
		expires *time.Time
		ended   bool
	)
	_, err = pgx.ForEachRow(rows, []any{&hash, &c.parent, &c.who.TenantID, &c.who.Subject, &role, &expires, &ended}, func() error {
		if ended {
			revoked = append(revoked, digest(hash))
			return nil
		}
		c.who.Roles, c.expires = []access.Role{role}, orZero(expires)
		live[digest(hash)] = c
		return nil
	})
	return live, revoked, err
}
