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
	var setbacks []rueidis.RedisMessage
	if reply.IsArray() {
		if list, _ := reply.ToArray(); len(list) > 0 {
			reply, setbacks = list[0], list[1:]
		}
	}
	serial, err := reply.ToInt64()
	for _, st := range steps {
		st.answer.Serial = serial
	}
	for _, setback := range setbacks {
		err = cmp.Or(err, noteSetback(steps, setback))
	}
	return err
}

func (s *Store) encode(namespace string, steps []*step) (keys, args []string) {
	stem := s.stem(namespace)
	count, size := len(namespaceKeys), len(namespaceKeys)*(len(stem)+len("deadlines"))
	for _, st := range steps {
		count += len(st.claim.Keys)
		size += len(st.claim.Keys) * (len(stem) + 1 + len(st.claim.Keys[0]))
		if !st.release {
			size += len(st.claim.Token) + len(st.claim.Owner) + len("1 10000 3000 0 ")
		}
	}
	var text redisbatch.Text
	text.Grow(size)
	both := make([]string, 2*count)
	keys, args = both[:0:count], both[count:count+len(namespaceKeys)]
	for _, name := range namespaceKeys {
		keys = append(keys, text.Join(stem, name))
	}
	add := func(st *step, value string) {
		st.first = len(keys) + 1
		for keys = appendLockKeys(keys, &text, stem, st.claim.Keys); len(args) < len(keys); {
			args = append(args, value)
		}
	}

	for _, st := range steps {
		if st.release {
			add(st, st.claim.Token)
		}
	}
	args[0], args[1] = s.channel, strconv.Itoa(len(keys))

	terms := make([]byte, 0, 1024)
	var commonTTL int64 // negative if there is none
	for _, st := range steps {
		if st.release {
			continue
		}
		c := &st.claim
		add(st, text.Join(c.Token, c.Owner))
		ttl := redisbatch.Millis(c.TTL)
		for _, term := range [...]int64{int64(len(c.Keys)), ttl, redisbatch.Millis(c.Wait), c.Ticket} {
			terms = append(strconv.AppendInt(terms, term, 10), ' ')
		}
		if commonTTL = cmp.Or(commonTTL, ttl); commonTTL != ttl || len(c.Keys) > 1 {
			commonTTL = -1
		}
	}
	if commonTTL > 0 {
		args[2] = strconv.FormatInt(commonTTL, 10)
	}
	args[3] = text.Join(rueidis.BinaryString(terms))
	return keys, args
}

// noteSetback gives a step the news of a key that was not released, or not granted.
func noteSetback(steps []*step, setback rueidis.RedisMessage) (err error) {
	fields := []rueidis.RedisMessage{setback}
	if setback.IsArray() {
		if fields, err = tuple(setback, 4); err != nil {
			return err
		}
	}
	index, err := fields[0].ToInt64()
	i := slices.IndexFunc(steps, func(st *step) bool { return st.first <= int(index) && int(index) < st.first+len(st.claim.Keys) })
	if err != nil || i < 0 || steps[i].release == setback.IsArray() {
		return fmt.Errorf("the reply %s fits no step", setback.String())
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
