package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/access"
)

// ErrNoSuchToken means that no token has the given id or secret.
var ErrNoSuchToken = errors.New("there is no such token")

// Token describes one of the server's own bearer tokens. Its secret is not kept.
type Token struct {
	ID         uuid.UUID   `json:"id"`
	TenantID   string      `json:"tenantId"`
	AllTenants bool        `json:"allTenants"` // it has no TenantID, and reads any tenant
	Subject    string      `json:"subject"`
	Role       access.Role `json:"role"`
	CreatedAt  time.Time   `json:"createdAt"`
	ExpiresAt  time.Time   `json:"expiresAt"` // zero for never
	RevokedAt  time.Time   `json:"revokedAt"`
}

// TokenInput describes a new token. Role is required, and so is TenantID or AllTenants.
type TokenInput struct {
	TenantID string
	// AllTenants makes an [access.AllTenantsReader], for a back-end service. Its Role must be reader.
	AllTenants bool
	Role       access.Role
	// Subject is the name in the audit trail, and owns the idempotency keys: give
	// a token's successor the same one. The default is "token:" and the id.
	Subject   string
	ExpiresAt time.Time
}

const maxNameBytes = 1024

func checkName(field, name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%s: must be 1 to %d bytes of text without control characters", field, maxNameBytes)
	}
	return nil
}

// allTenants is stored as the tenant of an all-tenants token. No other token can have its control character.
const allTenants = "\x01all tenants"

func (in TokenInput) principal() (access.Principal, error) {
	who := access.Principal{TenantID: in.TenantID, Subject: in.Subject, Roles: []access.Role{in.Role}}
	_, badRole := access.ParseRole(string(in.Role))
	if !in.AllTenants {
		return who, cmp.Or(checkName("tenant", in.TenantID), checkName("subject", in.Subject), badRole)
	}
	if in.TenantID != "" || in.Role != access.Reader {
		return who, errors.New("a token for all tenants has no tenant of its own, and only the role reader")
	}
	who.TenantID = allTenants
	who.Roles = []access.Role{access.AllTenantsReader}
	return who, checkName("subject", in.Subject)
}

// CreateToken makes a token and returns its secret, which cannot be had again.
// It works at once on every node.
func CreateToken(ctx context.Context, pool *pgxpool.Pool, in TokenInput) (token Token, secret string, err error) {
	id := newID()
	in.Subject = cmp.Or(in.Subject, "token:"+id.String())
	who, err := in.principal()
	if err != nil {
		return Token{}, "", err
	}
	c := credential{who: who, expires: in.ExpiresAt}
	if c.expired(time.Now()) {
		return Token{}, "", errors.New("expiry: must be in the future")
	}
	err = changeCredentials(ctx, pool, func(ctx context.Context, tx pgx.Tx, revision int64) error {
		secret, err = kindToken.issue(ctx, tx, revision, id, c)
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT `+tokenColumns+` FROM acuan.credentials WHERE id = $1`, id.String())
		token, err = pgx.CollectOneRow(rows, scanToken)
		return err
	})
	if err != nil {
		return Token{}, "", fmt.Errorf("create a token: %w", err)
	}
	return token, secret, nil
}

// ListTokens returns every token, the expired and revoked too, oldest first.
func ListTokens(ctx context.Context, pool *pgxpool.Pool) ([]Token, error) {
	rows, _ := pool.Query(ctx, `SELECT `+tokenColumns+` FROM acuan.credentials WHERE kind = 'token' ORDER BY id`)
	return pgx.CollectRows(rows, scanToken)
}

// FindToken returns the token that has a secret, so that a leaked one can be revoked.
func FindToken(ctx context.Context, pool *pgxpool.Pool, secret string) (Token, error) {
	hash := digestOf(secret)
	rows, _ := pool.Query(ctx, `SELECT `+tokenColumns+` FROM acuan.credentials WHERE hash = $1 AND kind = 'token'`, hash[:])
	token, err := pgx.CollectOneRow(rows, scanToken)
	if errors.Is(err, pgx.ErrNoRows) {
		return Token{}, ErrNoSuchToken
	}
	return token, err
}

// RevokeToken ends a token, with its links and browser sessions, within five
// seconds on every node. It is safe to repeat.
func RevokeToken(ctx context.Context, pool *pgxpool.Pool, id uuid.UUID) (token Token, err error) {
	err = changeCredentials(ctx, pool, func(ctx context.Context, tx pgx.Tx, revision int64) error {
		rows, _ := tx.Query(ctx, `UPDATE acuan.credentials SET revoked_at = coalesce(revoked_at, now()), revision = $2
			WHERE id = $1 AND kind = 'token' RETURNING `+tokenColumns, id.String(), revision)
		token, err = pgx.CollectOneRow(rows, scanToken)
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return Token{}, fmt.Errorf("%w: %s", ErrNoSuchToken, id)
	}
	return token, err
}

const tokenColumns = `id, tenant_id, subject, role, created_at, expires_at, revoked_at`

func scanToken(row pgx.CollectableRow) (t Token, err error) {
	var expires, revoked *time.Time
	err = row.Scan(&t.ID, &t.TenantID, &t.Subject, &t.Role, &t.CreatedAt, &expires, &revoked)
	if t.Role == access.AllTenantsReader {
		t.TenantID = ""
		t.AllTenants = true
		t.Role = access.Reader
	}
	t.ExpiresAt = orZero(expires)
	t.RevokedAt = orZero(revoked)
	return t, err
}
