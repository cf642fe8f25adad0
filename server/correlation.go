package server

import (
	"context"
	"log/slog"
)

const correlationKey = "correlationId"

// CorrelationID returns the id of the request to which ctx belongs, or "".
func CorrelationID(ctx context.Context) string {
	if x := exchangeOf(ctx); x != nil {
		return x.correlationID[0]
	}
	return ""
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
