package server

import (
	"context"
	"encoding/binary"
	"log/slog"
	"math/rand/v2"
	"strings"

	"github.com/google/uuid"
)

const (
	correlationKey   = "correlationId"
	maxCorrelationID = 255
)

// CorrelationID returns the id of the request to which ctx belongs, or "".
func CorrelationID(ctx context.Context) string {
	if x := exchangeOf(ctx); x != nil {
		return x.correlationID[0]
	}
	return ""
}

// correlationID returns the client's id if it is fit for a header and a log, else a new one.
func correlationID(given string) string {
	if given != "" && len(given) <= maxCorrelationID && !strings.ContainsFunc(given, func(r rune) bool { return r < ' ' || r > '~' }) {
		return given
	}
	// It is no secret, so it need not cost a call to crypto/rand.
	var id uuid.UUID
	binary.LittleEndian.PutUint64(id[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return id.String()
}

// correlatedHandler adds a request's correlation id to records that lack it.
type correlatedHandler struct{ slog.Handler }

func (h correlatedHandler) Handle(ctx context.Context, record slog.Record) error {
	id := CorrelationID(ctx)
	missing := id != ""
	record.Attrs(func(a slog.Attr) bool {
		missing = missing && a.Key != correlationKey
		return missing
	})
	if missing {
		record = record.Clone()
		record.AddAttrs(slog.String(correlationKey, id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h correlatedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return correlatedHandler{h.Handler.WithAttrs(attrs)}
}

func (h correlatedHandler) WithGroup(name string) slog.Handler {
	return correlatedHandler{h.Handler.WithGroup(name)}
}
