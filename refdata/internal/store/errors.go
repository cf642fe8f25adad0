package store

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Translate marks the failures that trying again can cure as ErrUnavailable.
func Translate(err error) error {
	_, refused := errors.AsType[*reftype.Error](err)
	if err == nil || refused || !transient(err) {
		return err
	}
	return refuse.Unavailable(err)
}

func transient(err error) bool {
	if reply, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, rollback, resources, lock not available, shutdown, read-only.
		for _, class := range []string{"08", "40", "53", "55P03", "57", "25006"} {
			if strings.HasPrefix(reply.Code, class) {
				return true
			}
		}
		// A restore has replaced a function while it ran. PostgreSQL does not translate this text.
		return reply.Code == "XX000" && strings.HasPrefix(reply.Message, "cache lookup failed")
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// PostgreSQL's error codes that this package tells apart.
const (
	foreignKeyViolation   = "23503"
	insufficientPrivilege = "42501"
)

// replyWith returns PostgreSQL's error if it has one of the codes, else nil.
func replyWith(err error, codes ...string) *pgconn.PgError {
	if reply, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains(codes, reply.Code) {
		return reply
	}
	return nil
}
