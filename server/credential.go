package server

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/access"
)

// A kind of credential. Its secrets have a prefix of their own, so that one kind
// never passes for another and a secret scanner can find them.
type kind struct{ name, prefix string }

var (
	kindToken   = kind{name: "token", prefix: "acuan_token_"}
	kindLink    = kind{name: "link", prefix: "acuan_link_"}
	kindSession = kind{name: "session", prefix: "acuan_session_"}
)

// digest is all that is kept of a secret. Secrets are random, so a fast hash does.
type digest [sha256.Size]byte

func digestOf(secret string) digest {
	var onStack [64]byte
	return sha256.Sum256(append(onStack[:0], secret...))
}

func (k kind) issued(secret string) bool { return strings.HasPrefix(secret, k.prefix) }

// credential is what a secret stands for.
type credential struct {
	who     access.Principal // with one role
	parent  []byte           // the digest of the token with which it ends, if any
	expires time.Time        // zero for never
	revoked bool
}

func (c credential) expired(now time.Time) bool { return !c.expires.IsZero() && !now.Before(c.expires) }

func (c credential) inForce(now time.Time) bool { return !c.revoked && !c.expired(now) }

// changeTimeout bounds a change of credentials, with its waits for the pool and for others.
const changeTimeout = 15 * time.Second

// beginChange has PostgreSQL end the transaction of a node that freezes, since all
// changes wait for one row.
const beginChange = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'`

// changeCredentials runs change in a transaction that has drawn the next revision.
func changeCredentials(ctx context.Context, pool *pgxpool.Pool, change func(ctx context.Context, tx pgx.Tx, revision int64) error) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: beginChange}, func(tx pgx.Tx) error {
		revision, err := nextRevision(ctx, tx)
		if err != nil {
			return err
		}
		return change(ctx, tx, revision)
	})
}

// nextRevision draws a revision, and makes other changes wait until tx ends.
func nextRevision(ctx context.Context, tx pgx.Tx) (revision int64, err error) {
	err = tx.QueryRow(ctx, `UPDATE acuan.installation SET credential_revision = credential_revision + 1
		RETURNING credential_revision`).Scan(&revision)
	return revision, err
}

// issue stores a credential and returns its secret.
func (k kind) issue(ctx context.Context, tx pgx.Tx, revision int64, id uuid.UUID, c credential) (string, error) {
	secret := k.prefix + rand.Text()
	hash := digestOf(secret)
	var expires *time.Time
	if !c.expires.IsZero() {
		expires = &c.expires
	}
	_, err := tx.Exec(ctx, `INSERT INTO acuan.credentials (hash, id, kind, parent, tenant_id, subject, role, expires_at, revision, name)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		hash[:], id.String(), k.name, c.parent, c.who.TenantID, c.who.Subject, string(c.who.Roles[0]), expires, revision, c.who.Name)
	return secret, err
}

func newID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

func orZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}
