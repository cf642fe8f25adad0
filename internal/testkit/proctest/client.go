package proctest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// The roots of the example server's two APIs.
const (
	Lists     = "/api/v1/reference-data"
	Inventory = "/api/mini-inventory"
)

// Client calls a server's JSON APIs with one token.
type Client struct {
	HTTP       *http.Client
	URL, Token string
}

// Call is one request. Key is both its idempotency key and its correlation id.
type Call struct{ Method, Path, Key, Body string }

// Get is a Call that reads.
func Get(path string) Call { return Call{Method: http.MethodGet, Path: path} }

// Post is a Call that writes.
func Post(path, key, body string) Call {
	return Call{Method: http.MethodPost, Path: path, Key: key, Body: body}
}

// Reply is a success, with its data read as a T.
type Reply[T any] struct {
	Data     T
	Meta     struct{ NextCursor string }
	Replayed bool `json:"-"`
}

// StatusError is an answer that is no success.
type StatusError struct {
	Status int
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Body) }

// Send makes a call. An answer other than 2xx is a [*StatusError].
func Send[T any](ctx context.Context, c Client, call Call) (reply Reply[T], err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s %s: %w", call.Method, call.Path, err)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, call.Method, c.URL+call.Path, strings.NewReader(call.Body))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	if call.Key != "" {
		request.Header.Set("Idempotency-Key", call.Key)
		request.Header.Set("X-Correlation-ID", call.Key)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, err
	}
	if response.StatusCode/100 != 2 {
		return reply, &StatusError{Status: response.StatusCode, Body: string(body)}
	}
	reply.Replayed = response.Header.Get("Idempotent-Replayed") == "true"
	err = json.Unmarshal(body, &reply)
	return reply, err
}
