package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/refdata/internal/feed"
	"github.com/acuan/acuan/refdata/reftype"
)

const apiPath = "/api/v1/reference-data"

// requestTimeout bounds a request, beside the time for which it asks the server to wait.
const requestTimeout = 30 * time.Second

var (
	errTokenRefused = errors.New("the server refuses the token: it is unknown, expired or revoked")
	errClosed       = errors.New("the Port is closed")
)

// api sends requests to the server.
type api struct {
	config Config
	client *http.Client
	open   context.Context // ends with close
	close  func()
}

func newAPI(ctx context.Context, config Config) *api {
	open, end := context.WithCancel(context.WithoutCancel(ctx))
	a := &api{config: config, client: config.HTTPClient, open: open, close: end}
	if a.client == nil {
		a.client = &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute},
			// A redirect would turn the request into a GET, and could take the token elsewhere.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	return a
}

// closeConnections leaves a caller's own client alone.
func (a *api) closeConnections() {
	if a.config.HTTPClient == nil {
		a.client.CloseIdleConnections()
	}
}

// A request is a body for one of the routes of package feed.
type request struct {
	path string
	body any
	wait time.Duration
}

// send returns errTokenRefused, the server's own refusal of the question, or some other failure.
func (a *api) send(ctx context.Context, r request) (feed.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, r.wait+requestTimeout)
	defer cancel()
	defer context.AfterFunc(a.open, cancel)()
	body, err := json.Marshal(r.body)
	if err != nil {
		return feed.Message{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, a.config.URL+apiPath+r.path, bytes.NewReader(body))
	if err != nil {
		return feed.Message{}, err
	}
	post.Header.Set("Authorization", "Bearer "+a.config.Token)
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept-Encoding", "identity") // layers are compressed already
	post.Header["Idempotency-Key"] = nil           // unsent; it lets net/http repeat the request if a kept connection was closed
	response, err := a.client.Do(post)
	if err != nil {
		return feed.Message{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != feed.ContentType {
		return feed.Message{}, refusalOf(response)
	}
	answer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), 64<<20)+bytes.MinRead))
	if _, err := answer.ReadFrom(response.Body); err != nil {
		return feed.Message{}, err
	}
	return feed.ParseMessage(answer.Bytes())
}

// refusalOf trusts a status only with Acuan's own envelope, since a proxy can give any.
func refusalOf(response *http.Response) error {
	var envelope struct {
		Error struct {
			Code    reftype.ErrorCode `json:"code"`
			Message string            `json:"message"`
		} `json:"error"`
	}
	_ = json.UnmarshalRead(io.LimitReader(response.Body, 64<<10), &envelope) // then it has no code
	switch refusal := envelope.Error; refusal.Code {
	case "AUTH_REQUIRED":
		return errTokenRefused
	case feed.CodeForbidden:
		return &reftype.Error{Code: refusal.Code, Message: refusal.Message}
	case "":
		return fmt.Errorf("%s answers %s, and not as an Acuan server does", response.Request.URL.Redacted(), response.Status)
	default:
		return fmt.Errorf("the server answers %s: %s", response.Status, refusal.Message)
	}
}

// unavailable is the refusal of a question that the Port cannot answer now.
func unavailable(cause error) error {
	if _, refused := errors.AsType[*reftype.Error](cause); refused || errors.Is(cause, context.Canceled) {
		return cause
	}
	return &reftype.Error{Code: reftype.ErrUnavailable, Message: "reference data is unavailable: " + cause.Error(), Cause: cause}
}
