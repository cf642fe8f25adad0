package idempotency_test

import (
	"context"
	"math/big"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency"
)

func doWith[In, Out any](t *testing.T) error {
	var input In
	_, _, err := idempotency.Do(t.Context(), newEngine(t, idempotency.Config{}), job, input, func(context.Context, In) (out Out, err error) {
		return out, nil
	})
	return err
}

func TestDoRefusesTypesThatJSONCannotSee(t *testing.T) {
	type money struct{ _ int }
	type order struct{ Lines []map[string]*money }
	for name, err := range map[string]error{"an input": doWith[money, int](t), "a result": doWith[int, money](t), "a part": doWith[order, int](t)} {
		if err == nil || !strings.Contains(err.Error(), "money has no exported field") {
			t.Errorf("%s gave %v, want a refusal that names the type", name, err)
		}
	}

	type fine struct {
		sync.Locker
		At      time.Time
		Total   *big.Int
		Next    *fine
		Skipped money `json:"-"`
		_       money
	}
	check(t, doWith[fine, struct{}](t))
}
