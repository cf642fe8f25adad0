package pgrecords

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/acuan/acuan/idempotency"
)

const (
	generationPoll = 250 * time.Millisecond
	// generationLife is how long a cache may go on replaying a record that has been lost.
	generationLife = time.Second
)

// A marker is a row of the records' table that never expires and belongs to no key.
// Its id is random, so that it cannot collide with one that a restore is about to bring.
const addMarkerSQL = `
	INSERT INTO acuan.idempotency_records (id, fingerprint, expires_at, result, owner)
	VALUES (gen_random_uuid(), ` + nobodySQL + `, 'infinity', '', ` + nobodySQL + `)`

// generationSQL gives a text that changes with everything that can lose a committed record:
//
//   - another server, after a failover or a restore of the files, has another start time;
//   - recovery from a crash, which loses asynchronous commits, resets the statistics;
//   - a copy of the database has another oid;
//   - a restored dump has no marker, or one that another transaction wrote;
//   - an erasure replaces the marker.
//
// It is empty while there is no marker. Times are numbers, whatever the session's DateStyle.
const generationSQL = `
	SELECT coalesce(string_agg(concat_ws(' ', id, tableoid, xmin), ' ' ORDER BY id) || concat_ws(' ', '',
		extract(epoch FROM pg_postmaster_start_time()),
		(SELECT extract(epoch FROM stats_reset) FROM pg_stat_bgwriter),
		(SELECT oid FROM pg_database WHERE datname = current_database())), '')
	FROM acuan.idempotency_records WHERE expires_at = 'infinity'`

// WatchGeneration implements [idempotency.GenerationSource].
func (s *Store) WatchGeneration(confirm func(context.Context, idempotency.Generation)) {
	s.running.Go(func() {
		failing := false
		for open := true; open; open = s.pause(generationPoll) {
			generation, err := s.readGeneration()
			switch {
			case err == nil:
				confirm(s.life, generation)
			case !failing && s.life.Err() == nil:
				s.config.Logger.Warn("PostgreSQL does not confirm its idempotency records, so their cache is not used", "error", err)
			}
			failing = err != nil
		}
	})
}

func (s *Store) readGeneration() (idempotency.Generation, error) {
	asked := time.Now()
	var text string
	read := Statement{SQL: generationSQL, Into: []any{&text}}
	err := s.run(s.life, read)
	if err == nil && text == "" {
		err = errors.Join(s.run(s.life, Statement{SQL: addMarkerSQL}), s.run(s.life, read))
	}
	if err == nil && text == "" {
		err = errors.New("a row that was just written to acuan.idempotency_records is not there")
	}
	return idempotency.Generation{ID: digestOf(text), ValidUntil: asked.Add(generationLife)}, err
}

func digestOf(text string) idempotency.Digest {
	sum := sha256.Sum256([]byte(text))
	return idempotency.Digest(sum[:len(idempotency.Digest{})])
}
