package store

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// A write that links to a code and a write that deletes it are writes to two sets, so
// they need a lock in common. Each set has a second one for that, which works as its
// first does: writers that link to the set share it, and one that deletes baseline codes has
// it alone. The set's other writes do not take it, so they hold up no set that links to it.

// A LinkLock asks for a set's second lock.
type LinkLock struct {
	Target string
	// Holder is the tenant that links or deletes, or for a baseline the set that links.
	// It is empty to have the lock alone, as a deletion from the baseline must.
	Holder string
	Wait   time.Duration
}

// LockLinks takes the lock. It returns where to read what the lock guards: in tx, and
// also outside it if tx reads from a snapshot that may be older than the lock.
func (s *Source) LockLinks(ctx context.Context, tx pgx.Tx, lock LinkLock) ([]DB, error) {
	held := Held{Key: layer.Key{Set: lock.Target + " (as a link's target)", Tenant: lock.Holder}}
	var fixed bool
	err := send(ctx, tx, func(b *pgx.Batch) {
		queueLock(b, &held, lock.Wait)
		queueScan(b, `SELECT `+snapshotIsFixed, nil, &fixed)
	})
	views := []DB{tx}
	if fixed {
		views = append(views, s.pool)
	}
	return views, cmp.Or(err, held.Refusal())
}

// MissingCodes returns those of the codes that neither a layer nor the baseline under it has.
// views are as [Source.LockLinks] returns them.
func MissingCodes(ctx context.Context, views []DB, in layer.Key, codes []string) (map[string]bool, error) {
	var reads Reads
	unknown := reads.UnknownCodes(in.Tenant, in.Set, codes)
	// A code that the transaction has made itself is missing outside, and is safe.
	var own []string
	missing := map[string]bool{}
	for i, db := range views {
		queue := func(b *pgx.Batch) {
			reads.queue(b)
			if i == 0 && len(views) > 1 {
				queueList(b, uncommittedCodes, args{in.Tenant, in.Set, codes}, &own, pgx.RowTo[string])
			}
		}
		var err error
		if in.Tenant == "" {
			err = send(ctx, db, queue)
		} else {
			err = sendAs(ctx, db, in.Tenant, queue)
		}
		if err != nil {
			return nil, err
		}
		for _, code := range *unknown {
			missing[code] = true
		}
	}
	for _, code := range own {
		delete(missing, code)
	}
	return missing, nil
}

// uncommittedCodes picks the codes with a row that is younger than the transaction. Under
// a fixed snapshot, such a row can be seen only if the transaction has written it itself.
const uncommittedCodes = `SELECT code FROM acuan.codes WHERE set_key = $2 AND code = ANY ($3) AND ` + writtenByUs + `
	UNION SELECT code FROM acuan.tenant_codes WHERE tenant_id = $1 AND set_key = $2 AND code = ANY ($3) AND ` + writtenByUs

const writtenByUs = `age(xmin) <= 0`

// SetsLinkingTo returns the value sets that declare a link to one, by key.
func SetsLinkingTo(ctx context.Context, db DB, target string) (sets []reftype.ValueSet, err error) {
	err = send(ctx, db, func(b *pgx.Batch) {
		queueList(b, selectSets+` WHERE $1 IN (SELECT value FROM json_each_text(links)) ORDER BY key`, args{target}, &sets, scanSet)
	})
	return sets, err
}

// linksTarget reads NULL as no links.
type linksTarget reftype.Links

func (t *linksTarget) ScanBytes(text []byte) error {
	return decode(reftype.JSON(text), (*reftype.Links)(t))
}

func linksValue(links reftype.Links) any {
	if links.IsZero() {
		return nil
	}
	return string(Snapshot(&links))
}
