package redisstore

import (
	"context"
	"slices"

	"github.com/redis/rueidis"
)

// stormLength is how many replays in a row count as a storm, as when a queue delivers its backlog again.
const stormLength = 32

// readInStorm answers claims with a plain MGET while nothing but replays arrive, and reports
// whether that has answered all the steps. A script costs Redis several times as much; see the
// replays of row S8 of the benchmark. The new key that ends a storm pays one more round trip.
func (s *Store) readInStorm(ctx context.Context, steps []*step) (answered bool, err error) {
	if s.replaysInARow.Load() < stormLength || slices.ContainsFunc(steps, func(st *step) bool { return st.verb != verbClaim }) {
		return false, nil
	}
	keys := make([]string, len(steps))
	buf := make([]byte, 0, len(steps)*(len(s.config.Prefix)+2*len(steps[0].id)))
	for i, st := range steps {
		start := len(buf)
		buf = appendKey(buf, s.config.Prefix, st.id)
		keys[i] = rueidis.BinaryString(buf[start:])
	}
	values, err := s.client.Do(ctx, s.client.B().Mget().Key(keys...).Build()).ToArray()
	if len(values) != len(steps) || slices.ContainsFunc(values, func(value rueidis.RedisMessage) bool { return value.IsNil() }) {
		return false, err
	}
	for i, st := range steps {
		st.held, st.err = values[i].AsBytes()
	}
	return true, nil
}

// countReplays follows the steps that have just been answered.
func (s *Store) countReplays(steps []*step) {
	if slices.ContainsFunc(steps, func(st *step) bool { return st.held == nil }) {
		s.replaysInARow.Store(0)
	} else {
		s.replaysInARow.Add(int64(len(steps)))
	}
}
