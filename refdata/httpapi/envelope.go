package httpapi

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/internal/correlation"
	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

const (
	successStart = `{"success":true,"data":`
	jsonType     = "application/json; charset=utf-8"
	noStore      = "private, no-store"
	revalidate   = "private, no-cache"
)

// correlate chooses the request's correlation id, and sets it on the response.
// One that could not be stored or logged as it is gives way to a new one.
func correlate(w http.ResponseWriter, r *http.Request) string {
	id := correlation.ID(w, r)
	if set := w.Header()[CorrelationHeader]; len(set) != 1 || set[0] != id {
		w.Header()[CorrelationHeader] = []string{id}
	}
	return id
}

// describeBody sets the headers that every body has, in one allocation.
func describeBody(h http.Header, contentType, caching string) {
	lines := []string{contentType, caching, "nosniff"}
	h["Content-Type"] = lines[0:1:1]
	h["Cache-Control"] = lines[1:2:2]
	h["X-Content-Type-Options"] = lines[2:3:3]
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // bytes that are not UTF-8 become U+FFFD
	return dst
}

// appendText writes empty text as null.
func appendText(dst []byte, s string) []byte {
	if s == "" {
		return append(dst, "null"...)
	}
	return appendString(dst, s)
}

// appendMeta ends an envelope. Only a list has a nextCursor.
func appendMeta(dst []byte, correlation string, nextCursor *string) []byte {
	dst = appendString(append(dst, `,"meta":{"correlationId":`...), correlation)
	if nextCursor != nil {
		dst = appendText(append(dst, `,"nextCursor":`...), *nextCursor)
	}
	return append(dst, "}}"...)
}

// sendData answers with an encoded data object. A mutation sends the object
// alone, since that is what is stored: see [envelopeWriter].
func (c *call) sendData(data []byte, nextCursor *string) error {
	if c.route.mutation {
		_, _ = c.w.Write(data) // the engine notes a failure itself
		return nil
	}
	frame := appendMeta(append(make([]byte, 0, 128), successStart...), c.correlation, nextCursor)
	return c.sendParts(jsonType, frame[:len(successStart)], data, frame[len(successStart):])
}

// sendParts answers with a body that is all in memory, unless too many large ones are still unread.
func (c *call) sendParts(contentType string, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size > largeAnswer {
		if !c.unsent.hold(c.who.TenantID, size) {
			return errTooMuchUnsent
		}
		defer c.unsent.release(c.who.TenantID, size)
	}
	h := c.w.Header()
	describeBody(h, contentType, noStore)
	h["Content-Length"] = []string{strconv.Itoa(size)}
	for _, part := range parts {
		_, _ = c.w.Write(part) // fails only if the client has gone
	}
	return nil
}

func send[T any](c *call, data T, nextCursor *string) error {
	encoded, err := wire.Marshal(data)
	if err != nil {
		return err
	}
	return c.sendData(encoded, nextCursor)
}

// reply answers with the result of a call to the Service, as data.name.
func reply[T any](c *call, name string, result T, err error) error {
	if err != nil {
		return err
	}
	if tag := resourceOf(result).tag; tag != "" {
		c.w.Header().Set("Etag", tag)
	}
	return send(c, map[string]T{name: result}, nil)
}

// replyTo is reply for a call that takes the request's body.
func replyTo[In, Out any](c *call, name string, act func(In) (Out, error)) error {
	in, err := parse[In](c)
	if err != nil {
		return err
	}
	result, err := act(in)
	return reply(c, name, result, err)
}

// replyPage is reply for a list.
func replyPage[T any](c *call, name string, page refdata.Page[T], err error) error {
	if err != nil {
		return err
	}
	return send(c, map[string][]T{name: page.Items}, &page.NextCursor)
}

// WriteError answers in the API's error envelope, with the request's
// correlation id. Set other headers, such as Retry-After, before it.
func WriteError(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	writeRefusal(w, correlate(w, r), &web.Refusal{Status: status, Code: refdata.ErrorCode(code), Message: message})
}

func writeRefusal(w http.ResponseWriter, correlation string, e *web.Refusal) {
	type shown struct {
		Code       refdata.ErrorCode `json:"code"`
		Message    string            `json:"message"`
		Faults     []refdata.Fault   `json:"faults,omitempty"`
		FaultCount int               `json:"faultCount,omitzero"`
	}
	// A message can quote a sender's bytes. With those allowed, text and numbers cannot fail.
	body, _ := json.Marshal(shown{e.Code, e.Message, e.Faults, max(e.FaultCount, len(e.Faults))}, jsontext.AllowInvalidUTF8(true))
	describeBody(w.Header(), jsonType, noStore)
	w.WriteHeader(e.Status)
	_, _ = w.Write(appendMeta(append([]byte(`{"success":false,"error":`), body...), correlation, nil)) // fails only if the client has gone
}
