package idempotency

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Defaults for the zero fields of a [Transport].
const (
	DefaultMaxAttempts   = 6
	DefaultMinBackoff    = 200 * time.Millisecond
	DefaultMaxBackoff    = 5 * time.Second
	DefaultMaxRetryAfter = time.Minute
)

// prefetchBytes is how much of a response is read before it is handed over.
const prefetchBytes = 1 << 20

// A Transport is an [http.RoundTripper] for calling a server that honours Idempotency-Key.
// It gives a request one key, unless it has one, and sends the same key and body again until
// it gets a final answer. Requests with a safe method pass through untouched.
// Do not use it for a server that ignores the header: there a retry repeats the effect.
//
// It retries after a network error, a response that breaks off, and the statuses 408, 425,
// 429, 502, 503, 504 and, with Retry-After, 409, unless the answer is a replay.
// The zero value is usable.
type Transport struct {
	// Base sends each attempt. The default is [http.DefaultTransport].
	Base http.RoundTripper
	// KeyPrefix is passed to [GenerateKey].
	KeyPrefix string
	// MaxAttempts counts the first attempt too. The last one's response or error is returned.
	MaxAttempts int
	// AttemptTimeout bounds each attempt, so that a lost reply is retried.
	// With zero, only the request's context and the timeouts of Base do.
	AttemptTimeout time.Duration
	// MinBackoff is the first pause, which doubles up to MaxBackoff. Each is cut by up to half at random.
	MinBackoff, MaxBackoff time.Duration
	// MaxRetryAfter is the longest Retry-After to wait for. A response that asks for more is returned.
	MaxRetryAfter time.Duration
}

var _ http.RoundTripper = (*Transport)(nil)

// RoundTrip implements [http.RoundTripper]. The response's Request has the key that was used.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if isSafe(req.Method) {
		return t.base().RoundTrip(req)
	}
	req = req.Clone(req.Context())
	if req.Header == nil {
		req.Header = make(http.Header)
	}
	if req.Header.Get(KeyHeader) == "" {
		req.Header.Set(KeyHeader, t.newKey(req))
	}
	if req.Body == nil || req.Body == http.NoBody || req.GetBody != nil {
		return t.retry(req)
	}

	body, err := spoolBody(req)
	if err != nil {
		return nil, fmt.Errorf("idempotency: reading the request body: %w", err)
	}
	req.GetBody = func() (io.ReadCloser, error) { return body.open(), nil }
	req.Body, req.ContentLength = body.open(), cmp.Or(max(req.ContentLength, 0), body.size)
	resp, err := t.retry(req)
	if err != nil {
		body.discard()
		return nil, err
	}
	resp.Body = &responseBody{resp.Body, resp.Body, body.discard} // Base may be sending it still
	return resp, nil
}

// spoolBody reads and closes a body that can be read only once. It gives up with the request's context.
func spoolBody(req *http.Request) (*spool, error) {
	ctx, closeBody := req.Context(), sync.OnceValue(req.Body.Close)
	defer context.AfterFunc(ctx, func() { _ = closeBody() })() // ends a read that is blocked
	body := &spool{memoryLimit: requestMemory}
	readErr := body.fill(contextReader{ctx, req.Body}, req.ContentLength, math.MaxInt64-1)
	if err := cmp.Or(ctx.Err(), readErr, closeBody()); err != nil {
		body.discard()
		return nil, err
	}
	return body, nil
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// CloseIdleConnections passes [http.Client.CloseIdleConnections] on to Base.
func (t *Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base()}).CloseIdleConnections()
}

func (t *Transport) base() http.RoundTripper {
	if t.Base == nil {
		return http.DefaultTransport
	}
	return t.Base
}

// newKey keeps the key of a request that was redirected, and else makes one.
func (t *Transport) newKey(req *http.Request) string {
	if redirect := req.Response; redirect != nil && redirect.Request != nil {
		if key := redirect.Request.Header.Get(KeyHeader); key != "" {
			return key
		}
	}
	return GenerateKey(t.KeyPrefix)
}

func (t *Transport) retry(req *http.Request) (*http.Response, error) {
	ctx, body := req.Context(), req.Body
	backoff, maxBackoff := positiveOr(t.MinBackoff, DefaultMinBackoff), positiveOr(t.MaxBackoff, DefaultMaxBackoff)
	for left := positiveOr(t.MaxAttempts, DefaultMaxAttempts) - 1; ; left-- {
		resp, err := t.attempt(req, body)
		asked, again := shouldRetry(resp, err)
		pause := asked + jitter(min(backoff, maxBackoff))
		deadline, hasDeadline := ctx.Deadline()
		if !again || left == 0 || ctx.Err() != nil || asked > positiveOr(t.MaxRetryAfter, DefaultMaxRetryAfter) ||
			(hasDeadline && time.Until(deadline) < pause) {
			return resp, err
		}
		if resp != nil {
			_ = resp.Body.Close()
		}
		if err := sleep(ctx, pause, nil); err != nil {
			return nil, err
		}
		backoff = min(backoff, maxBackoff) * 2
		if req.GetBody != nil {
			body, err = req.GetBody()
			if err != nil {
				return nil, fmt.Errorf("idempotency: getting the request body again: %w", err)
			}
		}
	}
}

// attempt sends the request once. It reads the start of a response that is not a stream,
// so that a reply that is cut short can be retried too, unless it is a 422.
func (t *Transport) attempt(req *http.Request, body io.ReadCloser) (*http.Response, error) {
	ctx, cancel := req.Context(), context.CancelFunc(func() {})
	if t.AttemptTimeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, t.AttemptTimeout)
	}
	req = req.WithContext(ctx)
	req.Body = body
	resp, err := t.base().RoundTrip(req)
	if err != nil {
		cancel()
		return nil, err
	}
	var start []byte
	isStream := resp.ContentLength <= 0 && !isJSON(mediaType(resp.Header.Get("Content-Type")))
	if !isStream && resp.StatusCode != http.StatusUnprocessableEntity {
		start, err = io.ReadAll(io.LimitReader(resp.Body, prefetchBytes))
		if err != nil {
			_ = resp.Body.Close()
			cancel()
			return nil, fmt.Errorf("idempotency: reading the response: %w", err)
		}
	}
	resp.Body = &responseBody{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body, cancel}
	return resp, nil
}

// shouldRetry also returns the wait that the server asked for.
func shouldRetry(resp *http.Response, err error) (time.Duration, bool) {
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return 0, !untrusted
	}
	if resp.Header.Get(ReplayedHeader) == "true" { // asking again would give the same
		return 0, false
	}
	wait, asked := retryAfter(resp.Header.Get("Retry-After"))
	switch resp.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return wait, true
	case http.StatusConflict: // without Retry-After it is the application's own answer
		return wait, asked
	}
	return 0, false
}

func retryAfter(value string) (time.Duration, bool) {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true // 31 bits at most
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0), true
	}
	return 0, false
}

func positiveOr[T int | time.Duration](value, fallback T) T { return cmp.Or(max(value, 0), fallback) }

// A responseBody frees what its request needed when it is closed.
type responseBody struct {
	io.Reader
	closer  io.Closer
	release func()
}

func (b *responseBody) Close() error {
	defer b.release()
	return b.closer.Close()
}
