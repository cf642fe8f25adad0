package server

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const maxKeySetBytes = 1 << 20

var errKeysUnavailable = errors.New("the provider's keys cannot be fetched")

// signingKeys is the provider's published keys. The key set of go-oidc fetches them
// only for a token that it cannot verify, and so never learns that one was withdrawn.
type signingKeys struct {
	url    string
	client *http.Client
	keys   atomic.Pointer[oidc.StaticKeySet]

	// Tokens with unknown keys share a fetch, and cannot flood the provider.
	fetching singleflight.Group
	pace     *rate.Limiter

	open  context.Context
	close func()
}

// watchSigningKeys fetches the keys on first use and then at each interval. While
// the provider is unreachable, those fetched last stay in use.
func watchSigningKeys(url string, client *http.Client, interval time.Duration, logger *slog.Logger) *signingKeys {
	open, stop := context.WithCancel(context.Background())
	k := &signingKeys{url: url, client: client, pace: rate.NewLimiter(1, 5), open: open}
	k.keys.Store(&oidc.StaticKeySet{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-open.Done():
				return
			case <-time.After(interval):
			}
			if err := k.refresh(open); err != nil && open.Err() == nil {
				logger.Warn("the OIDC provider's keys may be out of date", "error", err)
			}
		}
	})
	k.close = func() {
		stop()
		watching.Wait()
	}
	return k
}

// VerifySignature implements [oidc.KeySet].
func (k *signingKeys) VerifySignature(ctx context.Context, jwt string) ([]byte, error) {
	if payload, err := k.keys.Load().VerifySignature(ctx, jwt); err == nil {
		return payload, nil
	}
	// The provider may have a new key.
	if err := k.refresh(ctx); err != nil {
		return nil, fmt.Errorf("%w: %w", errKeysUnavailable, err)
	}
	return k.keys.Load().VerifySignature(ctx, jwt)
}

func (k *signingKeys) refresh(ctx context.Context) error {
	select {
	case result := <-k.fetching.DoChan("", func() (any, error) { return nil, k.fetch(k.open) }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (k *signingKeys) fetch(ctx context.Context) error {
	if err := k.pace.Wait(ctx); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, k.url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := k.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", k.url, response.Status)
	}
	var published struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxKeySetBytes), &published); err != nil {
		return fmt.Errorf("%s: %w", k.url, err)
	}
	if published.Keys == nil {
		return fmt.Errorf("%s has no list of keys", k.url)
	}
	k.keys.Store(&oidc.StaticKeySet{PublicKeys: signatureKeys(published.Keys)})
	return nil
}

// signatureKeys passes over keys for encryption and those of unknown types, as RFC 7517 asks.
func signatureKeys(published []jsontext.Value) []crypto.PublicKey {
	var keys []crypto.PublicKey
	for _, text := range published {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key.Key)
		}
	}
	return keys
}
