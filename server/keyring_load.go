package server

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/migrate"
	"github.com/acuan/acuan/refdata/access"
)

// reloadEvery drops what has expired, and finds rows that were changed by hand.
const reloadEvery = time.Minute

// storedState is what a poll reads to learn whether the credentials have changed.
type storedState struct {
	revision int64
	// copy differs after a failover, a restart or a restore. Writes may then have been
	// lost, and their revisions given to others.
	copy string
}

const storedStateSQL = `SELECT credential_revision, pg_is_in_recovery(),
	concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), pg_relation_filepath(tableoid))
	FROM acuan.installation`

// load reads what has changed since the last poll or, where that may not be enough, everything.
func (k *keyring) load(ctx context.Context) error {
	began := time.Now()
	var stored storedState
	var standby bool
	if err := k.pool.QueryRow(ctx, storedStateSQL).Scan(&stored.revision, &standby, &stored.copy); err != nil {
		return err
	}
	if standby {
		return migrate.ErrStandby
	}

	var err error
	switch {
	case stored.copy != k.stored.copy, stored.revision < k.stored.revision, began.Sub(k.reloaded) > reloadEvery:
		err = k.loadAll(ctx, began)
	case stored.revision > k.stored.revision:
		err = k.loadChanges(ctx)
	}
	if err != nil {
		return err
	}
	k.stored = stored
	k.mu.Lock()
	defer k.mu.Unlock()
	k.polled = began
	return nil
}

func (k *keyring) loadChanges(ctx context.Context) error {
	changed, err := k.read(ctx, `revision > $1`, k.stored.revision)
	if err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.Copy(k.credentials, changed)
	if slices.ContainsFunc(slices.Collect(maps.Values(changed)), func(c credential) bool { return c.revoked }) {
		k.announceRevocation()
	}
	return nil
}

// loadAll forgets what the database has lost, except that a credential was revoked:
// whoever leaked it must not get it back through a failover.
func (k *keyring) loadAll(ctx context.Context, now time.Time) error {
	all, err := k.read(ctx, `expires_at IS NULL OR expires_at > $1`, now)
	if err != nil {
		return err
	}
	var revived [][]byte
	for hash, c := range all {
		if !c.revoked && k.credentials[hash].revoked {
			revived = append(revived, hash[:])
			all[hash] = credential{revoked: true}
		}
	}
	if err := k.revokeAgain(ctx, revived); err != nil {
		return fmt.Errorf("revoke tokens again: %w", err)
	}
	k.reloaded = now
	k.mu.Lock()
	defer k.mu.Unlock()
	k.credentials = all
	k.announceRevocation() // there may have been one, and asking again costs a client little
	return nil
}

func (k *keyring) revokeAgain(ctx context.Context, hashes [][]byte) error {
	if len(hashes) == 0 {
		return nil
	}
	k.logger.WarnContext(ctx, "PostgreSQL has lost the end of tokens or sessions; ending them again", "count", len(hashes))
	return changeCredentials(ctx, k.pool, func(ctx context.Context, tx pgx.Tx, revision int64) error {
		_, err := tx.Exec(ctx, `UPDATE acuan.credentials SET revoked_at = now(), revision = $2
			WHERE hash = ANY($1) AND revoked_at IS NULL`, hashes, revision)
		return err
	})
}

// read returns the credentials that meet a condition. Of a revoked one it keeps only that.
func (k *keyring) read(ctx context.Context, where string, argument any) (map[digest]credential, error) {
	found := map[digest]credential{}
	rows, _ := k.pool.Query(ctx, `SELECT hash, parent, tenant_id, subject, name, role, expires_at, revoked_at IS NOT NULL
		FROM acuan.credentials WHERE `+where, argument)
	var (
		hash    []byte
		c       credential
		role    access.Role
		expires *time.Time
	)
	_, err := pgx.ForEachRow(rows, []any{&hash, &c.parent, &c.who.TenantID, &c.who.Subject, &c.who.Name, &role, &expires, &c.revoked}, func() error {
		if c.revoked {
			found[digest(hash)] = credential{revoked: true}
			return nil
		}
		c.who.Roles = []access.Role{role}
		c.expires = orZero(expires)
		found[digest(hash)] = c
		return nil
	})
	return found, err
}
