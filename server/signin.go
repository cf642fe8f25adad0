package server

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/access"
)

const (
	// SessionLifetime is how long a browser stays signed in, if its token lasts.
	SessionLifetime = 12 * time.Hour

	maxSessions = 100 // of one subject; a further one ends the oldest
)

// signIn is the server's own sign-in: bearer tokens for the API, and sessions
// for the admin pages.
type signIn struct {
	pool     *pgxpool.Pool
	keyring  *keyring
	provider *provider // nil without OIDC
	// turn lets one sign-in at a time use the pool. All wait for the same row, and
	// they come without credentials, so no tenant's limit holds them.
	turn chan struct{}
}

// Authenticate implements [access.Authenticator].
func (s *signIn) Authenticate(r *http.Request) (access.Principal, error) {
	scheme, token, _ := strings.Cut(firstHeader(r.Header, "Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return access.Principal{}, access.ErrUnauthenticated
	}
	c, err := s.bearer(r.Context(), strings.TrimSpace(token))
	return c.who, err
}

func (s *signIn) bearer(ctx context.Context, token string) (credential, error) {
	if s.provider != nil && !kindToken.issued(token) {
		return s.provider.verify(ctx, token)
	}
	return s.keyring.lookup(ctx, kindToken, token)
}

// Begin trades a bearer token, or the secret of a link, for a session.
func (s *signIn) Begin(ctx context.Context, token string) (session string, err error) {
	token = strings.TrimSpace(token)
	hash := digestOf(token)
	var c credential
	if kindLink.issued(token) {
		c, err = s.keyring.lookup(ctx, kindLink, token)
		c.expires = time.Time{}
	} else {
		c, err = s.bearer(ctx, token)
	}
	if kindToken.issued(token) {
		c.parent = hash[:]
	}
	if err != nil {
		return "", err
	}
	if len(c.who.Roles) == 0 || c.who.ReadsAllTenants() {
		return "", access.ErrUnauthenticated
	}
	if end := time.Now().Add(SessionLifetime); !c.expired(end) {
		c.expires = end
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	err = changeCredentials(ctx, s.pool, func(ctx context.Context, tx pgx.Tx, revision int64) error {
		if kindLink.issued(token) {
			if err := revokeOnce(ctx, tx, revision, hash); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `WITH expired AS (DELETE FROM acuan.credentials WHERE kind <> 'token' AND expires_at < $1)
			UPDATE acuan.credentials SET revoked_at = now(), revision = $2 WHERE hash IN (
				SELECT hash FROM acuan.credentials
				WHERE kind = 'session' AND tenant_id = $3 AND subject = $4 AND revoked_at IS NULL AND expires_at >= $1
				ORDER BY revision DESC OFFSET $5)`, time.Now(), revision, c.who.TenantID, c.who.Subject, maxSessions-1)
		if err == nil {
			session, err = kindSession.issue(ctx, tx, revision, newID(), c)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return session, nil
}

// Lookup returns whose a session is.
func (s *signIn) Lookup(ctx context.Context, session string) (access.Principal, error) {
	c, err := s.keyring.lookup(ctx, kindSession, session)
	return c.who, err
}

// End signs a session out: at once on this node, and with the next poll on the others.
func (s *signIn) End(ctx context.Context, session string) error {
	_, err := s.Lookup(ctx, session)
	if err == nil {
		err = changeCredentials(ctx, s.pool, func(ctx context.Context, tx pgx.Tx, revision int64) error {
			return revokeOnce(ctx, tx, revision, digestOf(session))
		})
	}
	if errors.Is(err, access.ErrUnauthenticated) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.keyring.refresh(ctx)
}

// revokeOnce revokes a credential, and fails unless it is the first to do so.
func revokeOnce(ctx context.Context, tx pgx.Tx, revision int64, hash digest) error {
	tag, err := tx.Exec(ctx, `UPDATE acuan.credentials SET revoked_at = now(), revision = $2
		WHERE hash = $1 AND revoked_at IS NULL`, hash[:], revision)
	if err == nil && tag.RowsAffected() == 0 {
		return access.ErrUnauthenticated
	}
	return err
}

// firstHeader is Header.Get for a name that is already canonical.
func firstHeader(h http.Header, name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
