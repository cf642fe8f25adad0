package httpapi

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"hash/maphash"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/layer"
)

// listCache keeps resolved lists as they are sent. An entry never goes stale,
// since its id covers the revision that it shows.
type listCache struct {
	lists *otter.Cache[listID, encodedList]
	// tags outlast their lists, so that a 304 need not encode a large one again.
	tags *otter.Cache[listID, string]
	// turns let a tenant encode one list at a time: a hundred of its clients that each
	// ask as of their own instant would otherwise have a hundred lists in the making.
	turns [256]chan struct{}
	seed  maphash.Seed
}

// listID sums up all that a resolved list depends on.
type listID [sha256.Size]byte

type encodedList struct {
	data       []byte
	nextCursor string
	tag        string // quoted
}

func newListCache(maxBytes int64) *listCache {
	const entryBytes, maxTags = 200, 20_000
	cache := &listCache{
		lists: otter.Must(&otter.Options[listID, encodedList]{
			MaximumWeight: uint64(maxBytes),
			Weigher: func(_ listID, list encodedList) uint32 {
				return uint32(min(int64(entryBytes+cap(list.data)+len(list.nextCursor)), math.MaxUint32))
			},
		}),
		tags: otter.Must(&otter.Options[listID, string]{MaximumSize: maxTags}),
		seed: maphash.MakeSeed(),
	}
	for i := range cache.turns {
		cache.turns[i] = make(chan struct{}, 1)
	}
	return cache
}

func (cache *listCache) turnOf(tenant string) chan struct{} {
	return cache.turns[maphash.String(cache.seed, tenant)%uint64(len(cache.turns))]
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

	list, kept := c.cache.lists.GetIfPresent(id)
	held := c.r.Header["If-None-Match"]
	if !kept {
		if list.tag, kept = c.cache.tags.GetIfPresent(id); !kept || !hasTag(held, list.tag) {
			if list, err = c.loadList(id, q); err != nil {
				return err
			}
		}
	}
	h := c.w.Header()
	h.Set("Etag", "W/"+list.tag) // weak, since the correlation id differs
	h.Add("Vary", "Authorization")
	if hasTag(held, list.tag) {
		h.Set("Cache-Control", revalidate)
		c.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	c.sendData(list.data, &list.nextCursor, revalidate)
	return nil
}

func (c *call) loadList(id listID, q refdata.ListQuery) (encodedList, error) {
	turn := c.cache.turnOf(c.who.TenantID)
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-c.ctx().Done():
		return encodedList{}, c.ctx().Err()
	}
	return c.cache.lists.Get(c.ctx(), id, otter.LoaderFunc[listID, encodedList](func(ctx context.Context, id listID) (encodedList, error) {
		// Others may be waiting for this list, so one client's leaving must not end it.
		page, err := c.service.List(context.WithoutCancel(ctx), c.who.TenantID, c.valueSet, q)
		if err != nil {
			return encodedList{}, err
		}
		list := encodeList(id, page)
		c.cache.tags.Set(id, list.tag)
		return list, nil
	}))
}

// identifyList leaves out the tenant where it sees the plain baseline, so that all such tenants share a list.
func identifyList(tenant, valueSet string, q *refdata.ListQuery) listID {
	if revision, err := layer.ParseRevision("revision", q.Revision); err == nil && revision.Tenant == 0 {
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

// encodeList tags a list by its bytes as well as its id: a database that has been
// restored or made anew gives a revision's number out again, for other codes. That
// is chance and no attack, so a checksum will do.
func encodeList(id listID, page refdata.Page[refdata.ResolvedCode]) encodedList {
	data := append(make([]byte, 0, resolvedBytes*len(page.Items)+16), `{"codes":[`...)
	for i := range page.Items {
		if i > 0 {
			data = append(data, ',')
		}
		data = appendResolved(data, &page.Items[i])
	}
	data = append(data, "]}"...)
	tag := binary.BigEndian.AppendUint32(id[:14], crc32.ChecksumIEEE(data))
	return encodedList{data, page.NextCursor, `"` + base64.RawURLEncoding.EncodeToString(tag) + `"`}
}
