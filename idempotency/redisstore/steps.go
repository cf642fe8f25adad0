package redisstore

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strconv"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/internal/redisbatch"
)

//go:embed steps.lua
var stepsSource string

var stepsScript = rueidis.NewLuaScriptRetryable(stepsSource)

// A step is one atomic change to a claim's key.
const (
	verbClaim    = 'c'
	verbRenew    = 'n'
	verbComplete = 'r'
	verbRelease  = 'x'
)

// bytesPerWeight is how much of a result weighs as much in a batch as a step does.
const bytesPerWeight = 8 << 10

// apply takes a step. If another attempt has the key, it changes nothing and returns the key's value.
func (c *claim) apply(verb byte, result []byte) (held []byte, err error) {
	c.verb, c.result, c.held, c.err = verb, result, nil, nil
	if c.store.config.DisableBatching { // the client still pipelines
		err = c.store.batcher.DoAlone(c)
	} else {
		err = c.store.batcher.Do("", c, 1+len(result)/bytesPerWeight)
	}
	return c.held, cmp.Or(err, c.err)
}

// send runs the steps as one script, whose head describes the arguments and the reply.
func (s *Store) send(ctx context.Context, _ string, steps []*claim) error {
	// Claims go first: once a script has written, Redis no longer refuses it for want of memory.
	claims := 0
	for i, c := range steps {
		if c.verb == verbClaim {
			steps[claims], steps[i] = c, steps[claims]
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
	for i, c := range steps {
		if !replies[i].IsInt64() {
			c.held, c.err = replies[i].AsBytes()
		}
	}
	return nil
}

// encode cuts all keys and arguments from one buffer. It is not reused, since the client may
// still be writing a command after its timeout.
func (s *Store) encode(steps []*claim) (keys, args []string) {
	const digits = 12
	size := 0
	for _, c := range steps {
		size += 1 + len(s.config.Prefix) + 2*len(c.attempt.ID) + claimSize + digits + valuePrefix + len(c.result)
	}
	buf := make([]byte, 0, size)
	cut := func(filled []byte) string {
		buf = filled[len(filled):]
		return rueidis.BinaryString(filled)
	}

	all := make([]string, len(steps), 4*len(steps)+1)
	keys, args = all, all[len(steps):]
	for _, c := range steps {
		buf = append(buf, c.verb)
	}
	args = append(args, cut(buf))
	for i, c := range steps {
		keys[i] = cut(appendKey(buf, s.config.Prefix, c.attempt.ID))
		expiry := c.attempt.Lease
		if c.verb == verbComplete {
			expiry = c.attempt.TTL
		}
		args = append(args, rueidis.BinaryString(c.value[:]), cut(strconv.AppendInt(buf, max(redisbatch.Millis(expiry), 1), 10)))
		if c.verb == verbComplete {
			args = append(args, cut(appendValue(buf, recordMark, c.attempt.Fingerprint, c.result)))
		}
	}
	return keys, args
}
