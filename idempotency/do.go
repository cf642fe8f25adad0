package idempotency

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// An Operation names the work that [Do] runs once.
type Operation struct {
	// Scope names the job or consumer, and the tenant if keys are unique only within one.
	Scope string
	// Key names the piece of work, such as a message id. It has 1 to 255 characters.
	Key string
}

// Do calls fn once for an operation, and gives later and concurrent calls its result with
// replayed set. An error or a panic in fn frees the key, unless fn has called [Keep].
// The same operation with another input is refused as a [Conflict]; every refusal is an [*Error].
//
// Inputs are compared, and results stored, as encoding/json writes them, so only exported
// fields count, and a struct that has none is refused. A result that cannot be encoded, or is over [Config.MaxResponseBytes], is
// returned to the first caller, and later ones are refused as [NotReplayable].
//
// The context that fn gets ends with ctx. A result is recorded even after that.
func Do[In, Out any](ctx context.Context, e *Engine, op Operation, input In, fn func(context.Context, In) (Out, error)) (result Out, replayed bool, err error) {
	if e == nil {
		result, err = fn(ctx, input)
		return result, false, err
	}
	var none Out
	if err := errors.Join(checkVisible[In](), checkVisible[Out]()); err != nil {
		return none, false, err
	}
	encoded, err := json.Marshal(input)
	if err != nil {
		return none, false, fmt.Errorf("idempotency: encoding the input: %w", err)
	}
	c := &call{key: op.Key}
	run, stored, refusal := e.beginOperation(ctx, c, op.Scope, encoded)
	if refusal != nil {
		return none, false, e.refused(c, refusal)
	}
	if run == nil {
		return replayResult[Out](e, c, stored)
	}

	defer run.follow(ctx)()
	returned := false
	defer func() {
		switch {
		case returned:
		case run.isKept():
			run.spendKey(Failed)
		default:
			run.rollBack()
		}
	}()
	result, err = fn(run, input)
	if err == nil {
		stored = e.encodeResult(ctx, result)
	}
	returned = true

	switch {
	case err == nil:
		refusal = run.commit(stored)
	case run.isKept():
		refusal = run.commitFailure([]byte(keptErrorMark + err.Error()))
	default:
		run.rollBack()
	}
	if refusal != nil {
		return none, false, refusal
	}
	return result, false, err
}

// keptErrorMark begins the record of an error, as it does no JSON.
const keptErrorMark = "\x00"

// encodeResult returns nothing for a result that cannot be kept.
func (e *Engine) encodeResult(ctx context.Context, result any) []byte {
	stored, err := json.Marshal(result)
	if err != nil || int64(len(stored)) > e.config.MaxResponseBytes {
		e.config.Logger.WarnContext(ctx, "idempotency: a result is not kept", "bytes", len(stored), "error", err)
		return nil
	}
	return stored
}

func replayResult[Out any](e *Engine, c *call, stored []byte) (result Out, replayed bool, err error) {
	var none Out
	if bytes.Equal(stored, noResponseRecord) {
		return none, false, e.refused(c, newError(NoResponse, nil))
	}
	if message, failed := bytes.CutPrefix(stored, []byte(keptErrorMark)); failed {
		e.observe(c, Replayed, nil)
		return none, true, errors.New(string(message))
	}
	if err := json.Unmarshal(stored, &result); err != nil {
		return none, false, e.refused(c, newError(NotReplayable, err))
	}
	e.observe(c, Replayed, nil)
	return result, true, nil
}

func (e *Engine) beginOperation(ctx context.Context, c *call, scope string, input []byte) (*run, []byte, *Error) {
	if scope == "" {
		return nil, nil, newError(NoScope, errors.New("Operation.Scope is empty"))
	}
	if refusal := checkKey(c.key); refusal != nil {
		refusal.Err = errors.New("Operation.Key must have 1 to 255 printable characters")
		return nil, nil, refusal
	}
	c.id = recordID("do", scope, c.key)
	var canonical bool
	c.fingerprint, canonical = jsonDigest(&spool{head: input, size: int64(len(input))})
	if !canonical {
		c.fingerprint = digestOf(input)
	}
	return e.begin(ctx, c)
}
