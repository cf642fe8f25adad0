package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"regexp"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// Config configures a [Handler]. Service, Store and one of Authenticator and
// Sessions are required.
type Config struct {
	Service *refdata.Service
	// Store keeps the key of each saved form. Its work must get a transaction
	// from pgstore.Tx, on the Service's database.
	Store idempotency.Store
	// Prefix is the path of the pages' root as the browser sees it. Requests
	// may arrive with it, or with it or its first segments stripped. Default "/admin".
	Prefix string

	// Authenticator is a host's own sign-in. With it there is no sign-in page.
	Authenticator access.Authenticator
	// Sessions exchanges the token given on the sign-in page for a session.
	Sessions Sessions
	// SecondCheck, if set, is asked about each request that the role allows.
	SecondCheck access.SecondCheck

	// Observe, if set, is told how each posted form fared under its key.
	Observe func(idempotency.Event)
	// Logger gets internal errors. The default is [slog.Default].
	Logger *slog.Logger
}

// Sessions keeps the sessions of people who sign in with a token. A bad token
// or session is [access.ErrUnauthenticated]; any other error means "try again".
type Sessions interface {
	// Begin returns a new secret that is fit for a cookie. It uses up a one-time token.
	Begin(ctx context.Context, token string) (session string, err error)
	// Lookup returns whose session it is.
	Lookup(ctx context.Context, session string) (access.Principal, error)
	// End forgets a session.
	End(ctx context.Context, session string) error
}

var plainPath = regexp.MustCompile(`^/[\w./~-]*$`)

func (c Config) withDefaults() Config {
	c.Prefix = path.Clean(cmp.Or(c.Prefix, "/admin"))
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

func (c Config) check() error {
	switch {
	case c.Service == nil:
		return errors.New("admin: Config.Service is required")
	case c.Store == nil:
		return errors.New("admin: Config.Store is required")
	case (c.Authenticator == nil) == (c.Sessions == nil):
		return errors.New("admin: set exactly one of Config.Authenticator and Config.Sessions")
	case !plainPath.MatchString(c.Prefix):
		return fmt.Errorf("admin: Config.Prefix is %q, want a path such as /admin", c.Prefix)
	}
	return nil
}
