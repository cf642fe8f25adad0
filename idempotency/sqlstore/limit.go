package sqlstore

import (
	"context"
	"database/sql"
	"sync"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
)

// A limit lets the store have connections beside those that the host has allowed for. It needs
// them just when the pool is full, and a *sql.DB cannot connect outside its pool. So the pool's
// limit is raised by one for as long as such a connection is held.
type limit struct {
	db *sql.DB

	mu      sync.Mutex
	hosts   int // the limit that the host has set, or 0 for none
	extra   int
	applied int // what the database was last left with; any other value is the host's doing
}

var limits pgrecords.PerPool[*limit]

// adjust changes the number of extra connections, and returns the host's limit.
func (l *limit) adjust(change int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	current := l.db.Stats().MaxOpenConnections
	if current != l.applied {
		l.hosts = current
	}
	l.extra += change
	l.applied = 0
	if l.hosts > 0 {
		l.applied = l.hosts + l.extra
	}
	if l.applied != current {
		l.db.SetMaxOpenConns(l.applied)
	}
	return l.hosts
}

// holdExtra returns a connection beyond the host's limit. Call dropExtra before giving it up.
func (l *limit) holdExtra(ctx context.Context) (heldConn, error) {
	l.adjust(+1)
	held, err := hold(ctx, l.db)
	if err != nil {
		l.dropExtra()
	}
	return held, err
}

func (l *limit) dropExtra() { l.adjust(-1) }
