package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/access"
)

// LinkLifetime is how long an unused one-time link works.
const LinkLifetime = time.Hour

// CreateLink returns a path, below [Config.Prefix], that signs a browser in to
// the admin pages once, with the rights of a token. A token that has ended is [ErrNoSuchToken].
func CreateLink(ctx context.Context, pool *pgxpool.Pool, tokenID uuid.UUID) (path string, err error) {
	var secret string
	err = changeCredentials(ctx, pool, func(ctx context.Context, tx pgx.Tx, revision int64) error {
		c := credential{who: access.Principal{Roles: make([]access.Role, 1)}, expires: time.Now().Add(LinkLifetime)}
		err := tx.QueryRow(ctx, `SELECT hash, tenant_id, subject, role FROM acuan.credentials
			WHERE id = $1 AND kind = 'token' AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)`, tokenID.String(), time.Now()).
			Scan(&c.parent, &c.who.TenantID, &c.who.Subject, &c.who.Roles[0])
		if err != nil {
			return err
		}
		if c.who.ReadsAllTenants() {
			return errors.New("a token for all tenants cannot open the admin pages")
		}
		secret, err = kindLink.issue(ctx, tx, revision, newID(), c)
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return "", fmt.Errorf("%w: %s", ErrNoSuchToken, tokenID)
	}
	if err != nil {
		return "", fmt.Errorf("create a link: %w", err)
	}
	return adminPath + "/login?once=" + secret, nil
}
