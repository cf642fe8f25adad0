package inventory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/go-playground/validator/v10"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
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

// A request has been authorized, and its body read.
type request struct {
	*http.Request
	tenant, actor string
	body          []byte
	validate      *validator.Validate
	tx            pgx.Tx // while its work runs
}

// An action checks a request and plans its work, before any lock or transaction.
type action func(*request) (plan, error)

type plan struct {
	records []string // to lock, from table.lockKey
	work    func() (object, error)
}

type scopeKey struct{}

// New returns the handler for all paths under [Prefix].
func New(config Config) (http.Handler, error) {
	config.MaxLockTTL = cmp.Or(config.MaxLockTTL, 5*time.Minute)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if config.Pool == nil || config.Codes == nil || config.Authenticator == nil {
		return nil, errors.New("inventory: Config needs Pool, Codes and Authenticator")
	}
	s := &service{Config: config}
	var err error
	if s.validate, err = newValidator(config.Codes); err != nil {
		return nil, err
	}
	if config.Keys != nil {
		s.once, err = idempotency.New(config.Keys, idempotency.Config{
			Scope: func(r *http.Request) string { return r.Context().Value(scopeKey{}).(string) },
			WriteError: func(w http.ResponseWriter, _ *http.Request, e *idempotency.Error) {
				send(w, e.Status(), refuse(e.Status(), e.Title, e.Detail))
			},
			TTL: cmp.Or(config.KeyTTL, 5*time.Minute), MaxRequestBytes: maxBodyBytes, MaxResponseBytes: 8 << 20,
			Observe: config.ObserveKeys, Logger: config.Logger,
		})
	}
	return s.routes(), err
}

func (s *service) routes() http.Handler {
	const reads, writes = false, true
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
		post("lock/acquire", s.direct(writes, s.acquireLock))
		post("lock/release", s.direct(writes, s.releaseLock))
		post("lock/status", s.direct(reads, s.lockStatus))
	}
	post("", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { // the mux itself answers other methods with 405
		s.fail(w, r, refuse(http.StatusNotFound, "Not Found", "There is no such resource or action"))
	}))
	return mux
}

// admit authorizes a request and reads its body, so that a slow client holds no lock.
func (s *service) admit(writes bool, next func(http.ResponseWriter, *request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := s.authorize(r, writes)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		actor := r.Header.Get("X-User-Id")
		switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
		case tooLarge:
			s.fail(w, r, refuse(http.StatusRequestEntityTooLarge, "Request body too large", fmt.Sprintf("The limit is %d bytes", maxBodyBytes)))
		case err != nil:
			s.fail(w, r, badRequest("Invalid payload", "The request body could not be read to its end"))
		case !utf8.ValidString(actor) || utf8.RuneCountInString(actor) > 255:
			s.fail(w, r, invalid("X-User-Id", "must be UTF-8 text of at most 255 characters"))
		default:
			scope := idempotency.BuildDeterministicKey("mini-inventory", who.TenantID, who.Subject)
			ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), scopeKey{}, scope), requestTimeout)
			defer cancel()
			r = r.WithContext(ctx)
			r.Body = io.NopCloser(bytes.NewReader(body)) // for the fingerprint
			next(w, &request{Request: r, tenant: who.TenantID, actor: cmp.Or(actor, who.Subject), body: payload(body), validate: s.validate})
		}
	})
}

// write serves an action in this order: record lock, BEGIN, work, COMMIT, release.
func (s *service) write(status int, prepare action) http.Handler {
	return s.admit(true, func(w http.ResponseWriter, r *request) {
		p, err := plan{}, error(badRequest("Invalid payload", "Payload cannot be empty"))
		if top := members(r.body); top == nil || len(top) > 0 {
			p, err = prepare(r)
		}
		if err == nil {
			var release func()
			release, err = s.lockRecords(r, p.records)
			defer release()
		}
		// An error so far waits until the key has been looked up: a retry gets its replay
		// even if the record is busy, the lock store is down or its unit has been retired.
		run := http.HandlerFunc(func(w http.ResponseWriter, keyed *http.Request) {
			var reply object
			if r.Request = keyed; err == nil {
				reply, err = s.transact(r, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, p.work)
			}
			s.answer(w, keyed, status, reply, err)
		})
		s.once.RequireIf(idempotency.IsWriteAction)(run).ServeHTTP(w, r.Request)
	})
}

// direct serves a request that takes neither a key nor a record lock.
func (s *service) direct(writes bool, serve func(*request) (object, error)) http.Handler {
	return s.admit(writes, func(w http.ResponseWriter, r *request) {
		reply, err := serve(r)
		s.answer(w, r.Request, http.StatusOK, reply, err)
	})
}

// read serves an action on one snapshot, so that its counts and rows agree.
func (s *service) read(serve func(*request) (object, error)) http.Handler {
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return s.direct(false, func(r *request) (object, error) {
		return s.transact(r, snapshot, func() (object, error) { return serve(r) })
	})
}

// transact works in the transaction that holds the idempotency record, which commits
// only after a 2xx, or else in one of its own. The work never touches the pool.
func (s *service) transact(r *request, options pgx.TxOptions, work func() (object, error)) (reply object, err error) {
	run := func(tx pgx.Tx) (err error) {
		r.tx = tx
		reply, err = work()
		return err
	}
	if tx, ok := pgstore.Tx(r.Context()); ok {
		err = run(tx)
	} else {
		err = pgx.BeginTxFunc(r.Context(), s.Pool, options, run)
	}
	return reply, err
}

func (s *service) answer(w http.ResponseWriter, r *http.Request, status int, reply object, err error) {
	if err != nil {
		s.fail(w, r, err)
		return
	}
	send(w, status, reply)
}
