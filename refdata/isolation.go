package refdata

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A caller's transaction above READ COMMITTED may read from a snapshot older than
// the set's lock. Two writes to one layer then fail on the row that holds its
// version. A tenant's write and a baseline write share no row, so each looks at
// the other's layer from outside the transaction.

// snapshotIsFixed is SQL for whether the transaction keeps its first snapshot.
const snapshotIsFixed = `current_setting('transaction_isolation') IN ('repeatable read', 'serializable')`

// requireLatest refuses a set, read from a fixed snapshot, that has changed since.
func (s *Service) requireLatest(ctx context.Context, set ValueSet) error {
	var latest ValueSet
	err := send(ctx, s.cache.pool, func(b *pgx.Batch) { queueSet(b, set.Key, &latest) })
	if err == nil && latest.Version > set.Version {
		return outdatedSnapshot(set.Key)
	}
	return err
}

func outdatedSnapshot(key string) error {
	return unavailable(refuse(ErrStaleEdit, "the transaction's snapshot is older than value set %q", key))
}

// references lists tenants' uses of the codes, by code, also those that tx cannot see yet.
func (s *Service) references(ctx context.Context, tx pgx.Tx, set string, codes []string) (found []reference, err error) {
	if len(codes) == 0 {
		return nil, nil
	}
	var fixed bool
	err = send(ctx, tx, func(b *pgx.Batch) {
		queueScan(b, `SELECT `+snapshotIsFixed, nil, &fixed)
		queueReferencesTo(b, set, codes, &found)
	})
	if err == nil && fixed {
		err = send(ctx, s.cache.pool, func(b *pgx.Batch) { queueReferencesTo(b, set, codes, &found) })
	}
	slices.SortFunc(found, func(a, b reference) int { return cmp.Compare(a.code, b.code) })
	return found, err
}
