package inventory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/go-playground/validator/v10"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/refdata/access"
)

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

// admit authorizes a request and reads its body, so that a slow client holds no lock.
func (s *service) admit(needed access.Permission, next func(http.ResponseWriter, *request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := s.authorize(r, needed)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		actor := r.Header.Get("X-User-Id")
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		switch {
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
	return s.admit(mayWrite, func(w http.ResponseWriter, r *request) {
		p, err := prepare(r)
		if top := members(r.body); top != nil && len(top) == 0 {
			err = badRequest("Invalid payload", "Payload cannot be empty")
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
			r.Request = keyed // its context has the transaction
			if err == nil {
				reply, err = s.transact(r, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, p.work)
			}
			s.answer(w, keyed, status, reply, err)
		})
		s.once.RequireIf(idempotency.IsWriteAction)(run).ServeHTTP(w, r.Request)
	})
}

// direct serves a request that takes neither a key nor a record lock.
func (s *service) direct(needed access.Permission, serve func(*request) (object, error)) http.Handler {
	return s.admit(needed, func(w http.ResponseWriter, r *request) {
		reply, err := serve(r)
		s.answer(w, r.Request, http.StatusOK, reply, err)
	})
}

// read serves an action on one snapshot, so that its counts and rows agree.
func (s *service) read(serve func(*request) (object, error)) http.Handler {
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return s.direct(mayRead, func(r *request) (object, error) {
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
		pgstore.SetOwner(r.Context(), r.tenant) // so that erasing the tenant finds the stored response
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
