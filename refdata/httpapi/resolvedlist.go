package httpapi

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/acuan/acuan/refdata"
)

// listCache keeps resolved lists as they are sent. An entry never goes stale,
// since its id covers the revision that it shows.
type listCache = otter.Cache[listID, encodedList]

// listID sums up all that a resolved list depends on.
type listID [sha256.Size]byte

type encodedList struct {
	data       []byte
	nextCursor string
}

func newListCache(maxBytes int64) *listCache {
	const entryBytes = 200
	return otter.Must(&otter.Options[listID, encodedList]{
		MaximumWeight: uint64(maxBytes),
		Weigher: func(_ listID, list encodedList) uint32 {
			return uint32(min(int64(entryBytes+cap(list.data)+len(list.nextCursor)), math.MaxUint32))
		},
	})
}

func listResolved(c *call) error {
	revision, err := c.service.Revision(c.ctx(), c.who.TenantID, c.valueSet, c.options)
	if err != nil {
		return err
	}
	// Asking for that very revision keeps a write in between out of the list.
	q := refdata.ListQuery{Options: c.options, Paging: c.paging, Parent: c.parent, Roots: c.roots, Sort: c.sort}
	q.Revision, q.KnownAt = revision, time.Time{}
	id := identifyList(c.who.TenantID, c.valueSet, &q)
	tag := `"` + base64.RawURLEncoding.EncodeToString(id[:18]) + `"`

	h := c.w.Header()
	if hasTag(c.r.Header["If-None-Match"], tag) {
		describeList(h, tag)
		h.Set("Cache-Control", revalidate)
		c.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	list, err := c.lists.Get(c.ctx(), id, otter.LoaderFunc[listID, encodedList](func(ctx context.Context, _ listID) (encodedList, error) {
		// Others may be waiting for this list, so one client's leaving must not end it.
		page, err := c.service.List(context.WithoutCancel(ctx), c.who.TenantID, c.valueSet, q)
		return encodeList(page), err
	}))
	if err != nil {
		return err
	}
	describeList(h, tag)
	c.sendData(list.data, &list.nextCursor, revalidate)
	return nil
}

func describeList(h http.Header, tag string) {
	h.Set("Etag", "W/"+tag) // weak, since the correlation id differs
	h.Add("Vary", "Authorization")
}

// identifyList leaves out the tenant where it sees the plain baseline, so that all such tenants share a list.
func identifyList(tenant, valueSet string, q *refdata.ListQuery) listID {
	if _, own, _ := strings.Cut(q.Revision, "."); own == "0" || strings.HasPrefix(own, "0.") {
		tenant = ""
	}
	text := make([]byte, 0, 256)
	for _, field := range [...]string{
		tenant, valueSet, q.Revision, q.Locale, q.AsOf.String(), strconv.FormatBool(q.IncludeDeprecated),
		strconv.Itoa(q.Limit), q.Cursor, q.Parent, strconv.FormatBool(q.Roots), string(q.Sort),
	} {
		text = append(append(strconv.AppendInt(text, int64(len(field)), 10), ':'), field...)
	}
	return sha256.Sum256(text)
}

// hasTag compares If-None-Match weakly with a quoted tag.
func hasTag(lines []string, tag string) bool {
	for _, line := range lines {
		for held := range strings.SplitSeq(line, ",") {
			if strings.TrimPrefix(strings.TrimSpace(held), "W/") == tag {
				return true
			}
		}
	}
	return false
}

func encodeList(page refdata.Page[refdata.ResolvedCode]) encodedList {
	data := append(make([]byte, 0, resolvedBytes*len(page.Items)+16), `{"codes":[`...)
	for i := range page.Items {
		if i > 0 {
			data = append(data, ',')
		}
		data = appendResolved(data, &page.Items[i])
	}
	return encodedList{append(data, "]}"...), page.NextCursor}
}
