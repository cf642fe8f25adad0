package recipes

import (
	"context"
	"net/http"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
)

// A Bank charges a card. It may have done so even if it returns an error.
type Bank func(ctx context.Context, reference string) (approved bool, err error)

func chargeCard(bank Bank, userOf func(*http.Request) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		key, _ := idempotency.Key(ctx)
		if !idempotency.Keep(ctx) { // from here on, every answer is final
			http.Error(w, "the card was not charged", http.StatusInternalServerError)
			return
		}
		approved, err := bank(ctx, idempotency.BuildDeterministicKey(userOf(r), key))
		if err != nil {
			http.Error(w, "the bank did not answer; check your statement", http.StatusGatewayTimeout)
			return
		}
		tx, _ := pgstore.Tx(ctx)
		_, err = tx.Exec(ctx, "INSERT INTO attempts (approved) VALUES ($1)", approved)
		switch {
		case err != nil:
			http.Error(w, "the attempt was not saved; check your statement", http.StatusInternalServerError)
		case !approved:
			http.Error(w, "declined", http.StatusPaymentRequired) // commits the attempt
		default:
			w.WriteHeader(http.StatusCreated)
		}
	}
}
