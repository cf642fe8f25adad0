package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
)

// A heldConn is a connection that is out of the pool, so that its driver can be used directly.
type heldConn struct {
	pooled *sql.Conn
	raw    driverConn  // as the pool has it, perhaps wrapped
	pgx    *pgx.Conn   // nil unless it is found under raw
	pq     driver.Conn // likewise
}

func hold(ctx context.Context, db *sql.DB) (held heldConn, err error) {
	held.pooled, err = db.Conn(ctx)
	if err != nil {
		return heldConn{}, err
	}
	err = held.pooled.Raw(func(raw any) error {
		var ok bool
		held.raw, ok = raw.(driverConn)
		if !ok {
			return fmt.Errorf("the driver's connection is a %T, want that of pgx or lib/pq", raw)
		}
		inner := unwrap(held.raw)
		if stdlib, ok := inner.(pgxConn); ok {
			held.pgx = stdlib.Conn()
		} else {
			held.pq = inner
		}
		return nil
	})
	if err != nil {
		_ = held.pooled.Close()
	}
	return held, err
}

// interrupt makes calls on a stalled connection return. It may be called from any goroutine.
// A context is not enough: lib/pq then asks the server to cancel, and waits for its answer for ever.
func (h heldConn) interrupt() {
	switch {
	case h.pgx != nil:
		_ = h.pgx.PgConn().Conn().Close()
	case h.pq != nil:
		_ = h.pq.Close() // which other drivers do not allow during a call
	}
}

// discard closes the connection instead of giving it back.
func (h heldConn) discard() {
	_ = h.pooled.Raw(func(any) error { return driver.ErrBadConn })
}

func (h heldConn) Run(ctx context.Context, s pgrecords.Statement) error {
	defer context.AfterFunc(ctx, h.interrupt)()
	if s.Into == nil {
		_, err := h.pooled.ExecContext(ctx, s.SQL, s.Args...)
		return err
	}
	rows, err := h.pooled.QueryContext(ctx, s.SQL, s.Args...)
	if err != nil {
		return err
	}
	return cmp.Or(s.Scan(rows), rows.Close())
}

// runAll stops at the first error.
func (h heldConn) runAll(ctx context.Context, statements []pgrecords.Statement) error {
	if isPQ(h.raw) { // a wrapper would put a script, with the response in it, into its traces
		return h.runAsScript(ctx, statements)
	}
	for _, s := range statements {
		if err := h.Run(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// runAsScript sends statements as one text. With arguments, lib/pq would spend two round
// trips on each; see row S11 of the benchmark. Only queries give it a result set.
func (h heldConn) runAsScript(ctx context.Context, statements []pgrecords.Statement) error {
	var script []byte
	var queries []pgrecords.Statement
	for _, s := range statements {
		script = append(appendWithLiterals(script, s), ';')
		if s.Into != nil {
			queries = append(queries, s)
		}
	}
	if len(queries) == 0 {
		return h.Run(ctx, pgrecords.Statement{SQL: string(script)})
	}
	defer context.AfterFunc(ctx, h.interrupt)()
	rows, err := h.pooled.QueryContext(context.Background(), string(script))
	if err != nil {
		return err
	}
	for _, query := range queries {
		err = cmp.Or(err, query.Scan(rows))
		rows.NextResultSet()
	}
	return cmp.Or(rows.Err(), err, rows.Close())
}

// appendWithLiterals replaces $1 to $9. The arguments are numbers and bytes, and go as digits alone.
func appendWithLiterals(dst []byte, s pgrecords.Statement) []byte {
	rest := s.SQL
	for {
		text, after, found := strings.Cut(rest, "$")
		dst = append(dst, text...)
		if !found {
			return dst
		}
		dst = appendLiteral(dst, s.Args[after[0]-'1'])
		rest = after[1:]
	}
}

func appendLiteral(dst []byte, argument any) []byte {
	switch value := argument.(type) {
	case int32, int64:
		return fmt.Appendf(dst, "'%d'", value)
	case pgtype.UUID:
		return fmt.Appendf(dst, "'%x'", value.Bytes[:])
	case []byte:
		return fmt.Appendf(dst, `E'\\x%x'`, value)
	}
	panic(fmt.Sprintf("sqlstore: no literal for a %T", argument))
}
