package redisstore

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/redisbatch"
)

//go:embed steps.lua
var stepsSource string

var stepsScript = rueidis.NewLuaScriptRetryable(stepsSource)

const (
	verbClaim    = 'c'
	verbRenew    = 'n'
	verbComplete = 'r'
	verbRelease  = 'x'
)

// bytesPerWeight is how much of a result weighs as much in a batch as a step does.
const bytesPerWeight = 8 << 10

// A step is one atomic change to one key, and then the reply to it.
type step struct {
	verb   byte
	id     idempotency.Digest
	claim  [claimSize]byte
	expiry time.Duration
	result []byte

	held []byte
	err  error
}

// apply takes a step. If another attempt has the key, it changes nothing and returns the key's value.
func (s *Store) apply(st step) (held []byte, err error) {
	if s.config.DisableBatching { // the client still pipelines
		st, err = s.batcher.DoAlone(st)
	} else {
		st, err = s.batcher.Do("", st, 1+len(st.result)/bytesPerWeight)
	}
	return st.held, cmp.Or(err, st.err)
}

func (s *Store) send(ctx context.Context, _ string, steps []*step) error {
	defer s.countReplays(steps)
	if answered, err := s.readInStorm(ctx, steps); answered || err != nil {
		return err
	}
	return s.runScript(ctx, steps)
}

// runScript runs the steps as one script, whose head describes the arguments and the reply.
func (s *Store) runScript(ctx context.Context, steps []*step) error {
	// Claims go first: once a script has written, Redis no longer refuses it for want of memory.
	claims := 0
	for i, st := range steps {
		if st.verb == verbClaim {
			steps[claims], steps[i] = st, steps[claims]
			claims++
		}
	}
	keys, args := s.encode(steps)
	reply, err := stepsScript.Exec(ctx, s.client, keys, args).ToMessage()
	if err != nil || reply.IsInt64() {
		return err
	}
	replies, err := reply.ToArray()
	if len(replies) != len(steps) {
		return cmp.Or(err, fmt.Errorf("got %d replies to %d steps", len(replies), len(steps)))
	}
	for i, st := range steps {
		if !replies[i].IsInt64() {
			st.held, st.err = replies[i].AsBytes()
		}
	}
	return nil
}

// encode cuts all keys and arguments from one buffer. It is not reused, since the client may
// still be writing a command after its timeout. Row S10 of the benchmark counts the allocations.
func (s *Store) encode(steps []*step) (keys, args []string) {
	const digits = 12
	size := 0
	for _, st := range steps {
		size += 1 + len(s.config.Prefix) + 2*len(st.id) + claimSize + digits + valuePrefix + len(st.result)
	}
	buf := make([]byte, 0, size)
	cut := func(filled []byte) string {
		buf = filled[len(filled):]
		return rueidis.BinaryString(filled)
	}

	all := make([]string, len(steps), 4*len(steps)+1)
	keys, args = all, all[len(steps):]
	for _, st := range steps {
		buf = append(buf, st.verb)
	}
	args = append(args, cut(buf))
	for i, st := range steps {
		keys[i] = cut(appendKey(buf, s.config.Prefix, st.id))
		args = append(args, cut(append(buf, st.claim[:]...)))
		args = append(args, cut(strconv.AppendInt(buf, max(redisbatch.Millis(st.expiry), 1), 10)))
		if st.verb == verbComplete {
			args = append(args, cut(appendValue(buf, recordMark, idempotency.Digest(st.claim[1:]), st.result)))
		}
	}
	return keys, args
}
