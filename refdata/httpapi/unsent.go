package httpapi

import (
	"sync"

	"github.com/acuan/acuan/refdata"
)

// Limits on the large answers that clients have yet to read.
const (
	largeAnswer     = 256 << 10
	maxTenantUnsent = 32 << 20
	maxUnsent       = 96 << 20
)

// unsent counts the bytes of large answers on their way, so that slow readers cannot
// fill the memory, and one tenant's cannot take all of what is allowed.
type unsent struct {
	mu       sync.Mutex
	all      int
	byTenant map[string]int
}

// hold counts an answer unless there is no room. One is always let in below a
// limit, however large it is. If it is counted, the caller must release it.
func (u *unsent) hold(tenant string, bytes int) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.all >= maxUnsent || u.byTenant[tenant] >= maxTenantUnsent {
		return false
	}
	if u.byTenant == nil {
		u.byTenant = map[string]int{}
	}
	u.all += bytes
	u.byTenant[tenant] += bytes
	return true
}

func (u *unsent) release(tenant string, bytes int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.all -= bytes
	u.byTenant[tenant] -= bytes
	if u.byTenant[tenant] == 0 {
		delete(u.byTenant, tenant)
	}
}

var errTooMuchUnsent = &refdata.Error{Code: refdata.ErrUnavailable, Message: "too many large answers are waiting to be read; try again"}
