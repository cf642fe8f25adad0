package httpapi

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

// A resource is something that can be changed, as it is stored now.
type resource struct {
	value   any
	version int64
	tag     string // its ETag, quoted; empty for what has none
}

// resourceOf gives a set, a code, a tenant code or a selection its tag. The version alone
// would not do: two periods of a code can share one, and a restored database gives one out again.
func resourceOf(value any) resource {
	tagged := func(version int64, id uuid.UUID, updated time.Time) resource {
		sum := crc32.ChecksumIEEE(fmt.Appendf(nil, "%s %d", id, updated.UnixMilli()))
		return resource{value, version, fmt.Sprintf(`"%d-%08x"`, version, sum)}
	}
	switch v := value.(type) {
	case refdata.ValueSet:
		return tagged(v.Version, v.ID, v.UpdatedAt)
	case refdata.Code:
		return tagged(v.Version, v.ID, v.UpdatedAt)
	case refdata.TenantCode:
		return tagged(v.Version, v.ID, v.UpdatedAt)
	case refdata.Selection:
		return tagged(v.Version, uuid.Nil, time.Time{})
	}
	return resource{}
}

func theValueSet(c *call) (resource, error) {
	set, err := c.service.GetValueSet(c.ctx(), c.valueSet)
	return resourceOf(set), err
}

func theCode(c *call) (resource, error) {
	code, err := c.service.GetCode(c.ctx(), c.codeRef())
	return resourceOf(code), err
}

func theTenantCode(c *call) (resource, error) {
	id, err := c.pathID("tenant code")
	if err != nil {
		return resource{}, err
	}
	code, err := c.service.GetTenantCode(c.ctx(), c.who.TenantID, id)
	return resourceOf(code), err
}

func theSelection(c *call) (resource, error) {
	selection, err := c.service.GetSelection(c.ctx(), c.who.TenantID, c.valueSet)
	return resourceOf(selection), err
}

var errPreconditionFailed = web.Refuse(http.StatusPreconditionFailed, web.CodePreconditionFailed,
	"If-Match: it has been changed since that ETag was given; read it again")

// runOnTarget runs a mutation. One with If-Match or a merge patch depends on what is
// stored, so it runs only on the version that was read for it.
func (c *call) runOnTarget(handle handler) error {
	held := c.r.Header["If-Match"]
	conditional := len(held) > 0 && !slices.Contains(held, "*")
	merging := c.r.Method == http.MethodPatch && hasMediaType(c.r, mergePatchType)
	if c.route.target == nil || !conditional && !merging {
		return handle(c)
	}
	// Another write may come between the read and the set's lock. The transaction
	// keeps that lock, so a second round finds none.
	for range 2 {
		current, err := c.route.target(c)
		if err != nil {
			return err
		}
		if conditional && !hasTag(held, current.tag) {
			return errPreconditionFailed
		}
		attempt := *c
		attempt.service = c.service.IfVersion(current.version)
		if merging {
			attempt.body, err = mergeMembers(current.value, c.body)
			if err != nil {
				return err
			}
		}
		if err := handle(&attempt); !errors.Is(err, refdata.ErrStaleEdit) {
			return err
		}
	}
	return refdata.ErrUnavailable
}
