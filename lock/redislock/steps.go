package redislock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/internal/redisbatch"
	"github.com/acuan/acuan/lock"
)

// namespaceKeys end the names of the keys that come before the locks in a script.
var namespaceKeys = [...]string{"counter", "queue", "deadlines", "tickets"}

// step is a claim, or the release of its hold, and then the reply to it.
type step struct {
	claim   lock.Claim
	release bool
	first   int // the index of its first key in the script, counted from 1

	missed int // keys that a release did not free
	answer lock.Answer
}

// send runs the steps as one script, whose head describes the arguments and the reply.
func (s *Store) send(ctx context.Context, namespace string, steps []*step) error {
	keys, args := s.encode(namespace, steps)
	reply, err := stepsScript.Exec(ctx, s.client, keys, args).ToMessage()
	if err != nil {
		return err
	}
	var failures []rueidis.RedisMessage
	if reply.IsArray() {
		if list, _ := reply.ToArray(); len(list) > 0 {
			reply, failures = list[0], list[1:]
		}
	}
	serial, err := reply.ToInt64()
	for _, st := range steps {
		st.answer.Serial = serial
	}
	for _, failure := range failures {
		err = cmp.Or(err, recordFailure(steps, failure))
	}
	return err
}

func (s *Store) encode(namespace string, steps []*step) (keys, args []string) {
	stem := s.stem(namespace)
	room := len(namespaceKeys) + len(steps) // exact if each step has one key
	keys = make([]string, 0, room)
	args = make([]string, len(namespaceKeys), room)
	var text redisbatch.Text
	text.Grow(room * (len(stem) + 2*lock.TokenLength)) // a guess
	for _, name := range namespaceKeys {
		keys = append(keys, text.Join(stem, name))
	}
	add := func(st *step, value string) {
		st.first = len(keys) + 1
		for _, key := range st.claim.Keys {
			keys = append(keys, lockKey(&text, stem, key))
			args = append(args, value)
		}
	}

	for _, st := range steps {
		if st.release {
			add(st, st.claim.Token)
		}
	}
	args[0] = s.channel
	args[1] = strconv.Itoa(len(keys))

	terms := make([]byte, 0, 1024)
	var commonTTL int64 // negative if there is none
	for _, st := range steps {
		if st.release {
			continue
		}
		add(st, text.Join(st.claim.Token, st.claim.Owner))
		terms = appendTerms(terms, &st.claim)
		ttl := redisbatch.Millis(st.claim.TTL)
		commonTTL = cmp.Or(commonTTL, ttl)
		if commonTTL != ttl || len(st.claim.Keys) > 1 {
			commonTTL = -1
		}
	}
	if commonTTL > 0 {
		args[2] = strconv.FormatInt(commonTTL, 10)
	}
	args[3] = text.Join(rueidis.BinaryString(terms))
	return keys, args
}

func appendTerms(terms []byte, claim *lock.Claim) []byte {
	var handOver int64
	if claim.HandOver {
		handOver = 1
	}
	for _, term := range [...]int64{int64(len(claim.Keys)), redisbatch.Millis(claim.TTL), redisbatch.Millis(claim.Wait), claim.Ticket, handOver} {
		terms = strconv.AppendInt(terms, term, 10)
		terms = append(terms, ' ')
	}
	return terms
}

// recordFailure gives a step the news of a key that was not released, or not granted.
func recordFailure(steps []*step, failure rueidis.RedisMessage) (err error) {
	fields := []rueidis.RedisMessage{failure}
	if failure.IsArray() {
		fields, err = tuple(failure, 4)
		if err != nil {
			return err
		}
	}
	index, err := fields[0].ToInt64()
	i := slices.IndexFunc(steps, func(st *step) bool { return st.first <= int(index) && int(index) < st.first+len(st.claim.Keys) })
	if err != nil || i < 0 || steps[i].release == failure.IsArray() {
		return fmt.Errorf("the reply %s fits no step", failure.String())
	}
	st := steps[i]
	if st.release {
		st.missed++
		return nil
	}
	ticket, ticketErr := fields[1].ToInt64()
	blocker, err := parseStatus(st.claim.Keys[int(index)-st.first], fields[2:])
	st.answer = lock.Answer{Ticket: ticket, Blocker: blocker}
	return cmp.Or(ticketErr, err)
}
