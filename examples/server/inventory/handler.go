package inventory

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-playground/validator/v10"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/refvalidator"
)

// Prefix is where to mount the handler.
const Prefix = "/api/mini-inventory/"

const (
	maxBodyBytes   = 1 << 20
	requestTimeout = 30 * time.Second
)

// Config configures the handler. Its first three fields are required.
type Config struct {
	Pool          *pgxpool.Pool
	Codes         refvalidator.Codes
	Authenticator access.Authenticator
	// LocalDemo lets requests made on this machine in without a token, as the tenant "default".
	LocalDemo bool

	// Keys is a pgstore on Pool, with or without Redis in front. Nil turns idempotency off.
	Keys idempotency.Store
	// KeyTTL is how long a response is replayed. The default is five minutes.
	KeyTTL time.Duration
	// ObserveKeys is told how each request with a key ended.
	ObserveKeys func(idempotency.Event)

	// Locker takes record locks and resource locks. Nil turns both off.
	Locker *lock.Locker
	// LockWait is how long a write waits for a busy record. With zero it tries once.
	LockWait time.Duration
	// LockTTL is how long a record stays locked after its process dies. The default is the Locker's.
	LockTTL time.Duration
	// MaxLockTTL is the longest resource lock. The default is five minutes.
	MaxLockTTL time.Duration

	Logger *slog.Logger
}

type service struct {
	Config
	once     *idempotency.Engine // nil passes every request on
	validate *validator.Validate
}

// New returns the handler for all paths under [Prefix].
func New(config Config) (http.Handler, error) {
	config.MaxLockTTL = cmp.Or(config.MaxLockTTL, 5*time.Minute)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if config.Pool == nil || config.Codes == nil || config.Authenticator == nil {
		return nil, errors.New("inventory: Config needs Pool, Codes and Authenticator")
	}
	validate, err := newValidator(config.Codes)
	if err != nil {
		return nil, err
	}
	s := &service{Config: config, validate: validate}
	if config.Keys != nil {
		s.once, err = idempotency.New(config.Keys, idempotency.Config{
			Scope: func(r *http.Request) string { return r.Context().Value(scopeKey{}).(string) },
			WriteError: func(w http.ResponseWriter, _ *http.Request, e *idempotency.Error) {
				send(w, e.Status(), refuse(e.Status(), e.Title, e.Detail))
			},
			TTL:              cmp.Or(config.KeyTTL, 5*time.Minute),
			MaxRequestBytes:  maxBodyBytes,
			MaxResponseBytes: 8 << 20,
			Observe:          config.ObserveKeys,
			Logger:           config.Logger,
		})
	}
	return s.routes(), err
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	post := func(path string, h http.Handler) { mux.Handle("POST "+Prefix+path, h) }
	for _, t := range []*table{suppliers, products, inbounds} {
		post(t.resource+"/create", s.write(http.StatusCreated, t.create))
		post(t.resource+"/update", s.write(http.StatusOK, t.update))
		post(t.resource+"/delete", s.write(http.StatusOK, t.delete))
		post(t.resource+"/read", s.read(t.read))
		post(t.resource+"/first", s.read(t.first))
		post(t.resource+"/datatables", s.read(t.datatables))
		post(t.resource+"/lookup", s.read(t.lookup))
		mux.Handle("GET "+Prefix+t.resource+"/lookup", s.read(t.lookup))
	}
	post("item-product/adjust", s.write(http.StatusOK, adjust))
	post("stock-inbound/create-composite", s.write(http.StatusCreated, createComposite))
	post("stock-inbound/update-composite", s.write(http.StatusOK, updateComposite))
	if s.Locker != nil {
		post("lock/acquire", s.direct(mayWrite, s.acquireLock))
		post("lock/release", s.direct(mayWrite, s.releaseLock))
		post("lock/status", s.direct(mayRead, s.lockStatus))
	}
	post("", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { // the mux itself answers other methods with 405
		s.fail(w, r, refuse(http.StatusNotFound, "Not Found", "There is no such resource or action"))
	}))
	return mux
}
