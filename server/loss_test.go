//go:build deploy

package server_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/migrate"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func (n *node) knows(secret string) bool {
	_, err := n.Authenticator().Authenticate(bearer(secret))
	return !errors.Is(err, access.ErrUnauthenticated)
}

func TestTokensStayRightAfterLostWrites(t *testing.T) {
	t.Parallel()
	// Each begins the time whose writes are lost, and returns what loses them.
	for name, beginLoss := range map[string]func(*testing.T, *pgtest.Cluster, *pgxpool.Pool) func(testing.TB){
		"failover": func(t *testing.T, cluster *pgtest.Cluster, _ *pgxpool.Pool) func(testing.TB) {
			replica := cluster.Replica(t)
			replica.Lag(t)
			return replica.Promote
		},
		"restore": func(t *testing.T, _ *pgtest.Cluster, pool *pgxpool.Pool) func(testing.TB) {
			return pgtest.Dump(t, pool).Restore
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := pgtest.Private(t, pgtest.Options{})
			direct := cluster.New(t, server.Migrate)
			link := relay.New(t, pgtest.Addr(direct))
			n := start(t, server.Config{Pool: pgtest.Connect(t, pgtest.URLVia(direct, link.Addr()))})
			kept := n.secret("acme", access.Reader)
			leakedToken, leaked := n.token("acme", access.Reader)

			lose := beginLoss(t, cluster, direct)
			_, err := server.RevokeToken(t.Context(), direct, leakedToken.ID)
			must(t, err)
			lost := n.secret("acme", access.Reader)
			n.get(oneCode, lost).want(t, http.StatusOK)

			// The node does not see the revision fall: new tokens take the lost numbers first.
			link.Refuse()
			lose(t)
			direct.Reset()
			var later []string
			for range 3 {
				_, secret, err := server.CreateToken(t.Context(), direct, server.TokenInput{TenantID: "acme", Role: access.Reader})
				must(t, err)
				later = append(later, secret)
			}
			link.Heal()

			eventually(t, patience, "the node is ready", func() bool { return n.get("/readyz", "").status == http.StatusOK })
			if n.knows(lost) {
				t.Error("a token that the database has lost, and that nobody can revoke, still works")
			}
			for _, secret := range append(later, kept) {
				if !n.knows(secret) {
					t.Error("a token that the database has is refused")
				}
			}
			if n.knows(leaked) || start(t, server.Config{Pool: direct}).knows(leaked) {
				t.Error("a revoked token works again")
			}
		})
	}
}

func TestAStandbyIsRefusedAtStartAndLater(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{})
	pool := cluster.New(t, server.Migrate)
	n := start(t, server.Config{Pool: pool})
	replica := cluster.Replica(t)
	if _, err := server.New(t.Context(), server.Config{Pool: pgtest.Connect(t, replica.URL(pool))}); !errors.Is(err, migrate.ErrStandby) {
		t.Errorf("starting on a standby: %v", err)
	}

	replica.TakeOver(t)
	n.get("/readyz", "") // it may yet find its old connection
	n.get("/readyz", "").want(t, http.StatusServiceUnavailable, "standby")
	cluster.Promote(t)
	n.get("/readyz", "").want(t, http.StatusOK)
}

func TestTokensAndReadinessGetOverAStalledConnection(t *testing.T) {
	t.Parallel()
	direct := pgtest.New(t, server.Migrate)
	link := relay.New(t, pgtest.Addr(direct))
	n := start(t, server.Config{Pool: pgtest.Connect(t, pgtest.URLVia(direct, link.Addr()))})
	defer link.Heal()
	token, secret := n.token("acme", access.Reader)
	n.get(oneCode, secret).want(t, http.StatusOK)

	link.StallOpen()
	_, err := server.RevokeToken(t.Context(), direct, token.ID)
	must(t, err)
	eventually(t, 12*time.Second, "the node is ready, and knows of the revocation", func() bool {
		return n.get("/readyz", "").status == http.StatusOK && !n.knows(secret)
	})
}
