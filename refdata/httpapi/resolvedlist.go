package httpapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"strconv"
	"strings"

	"github.com/maypok86/otter/v2"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/memo"
	"github.com/acuan/acuan/refdata/internal/turns"
	"github.com/acuan/acuan/refdata/resolve"
)

// A resolved list is sent in chunks, each a page of one revision. A slow reader thus
// holds one chunk however long the list is, and all readers share the chunks in the cache.
const (
	chunkCodes = 2048
	chunkBytes = 1 << 20
)

// listCache keeps chunks as they are sent. One never goes stale, since its key covers the revision that it shows.
type listCache struct {
	chunks *otter.Cache[chunkKey, *chunk]
	// turns let a tenant encode one chunk at a time, so that its many readers leave the CPU to others'.
	turns turns.Table[string]
}

// listID sums up all that a resolved list depends on.
type listID [sha256.Size]byte

type chunkKey struct {
	list   listID
	cursor string
	limit  int
}

// A chunk is codes as JSON, with commas between them.
type chunk struct {
	gzipPart
	codes      int
	nextCursor string
}

func newListCache(maxBytes int64) *listCache {
	const entryBytes = 300
	return &listCache{chunks: otter.Must(&otter.Options[chunkKey, *chunk]{
		MaximumWeight: uint64(maxBytes),
		Weigher: func(key chunkKey, c *chunk) uint32 {
			// Lists repeat so much that their compressed form is well under a quarter.
			return uint32(entryBytes + cap(c.plain)*5/4 + len(key.cursor) + len(c.nextCursor))
		},
		Executor: memo.Inline,
	})}
}

func listResolved(c *call) error {
	v, err := resolve.CacheOf(c.service.Resolver).Open(c.ctx(), c.who.TenantID, c.valueSet, c.options)
	if err != nil {
		return err
	}
	// Asking for that very revision keeps a write in between out of the list. It has the date too.
	q := refdata.ListQuery{Paging: c.paging, Parent: c.parent, Roots: c.roots, Sort: c.sort, Where: c.where}
	q.Options = refdata.Options{Revision: v.Revision, Locale: c.options.Locale, IncludeDeprecated: c.options.IncludeDeprecated}
	list := listReader{call: c, query: q, id: identifyList(c.who.TenantID, v, &q)}
	tag := `"` + base64.RawURLEncoding.EncodeToString(list.id[:18]) + `"`

	unchanged := hasTag(c.r.Header["If-None-Match"], tag)
	var first *chunk
	if !unchanged {
		first, err = list.next()
		if err != nil {
			return err
		}
	}
	h := c.w.Header()
	h.Set("Etag", "W/"+tag) // weak, since the correlation id differs
	h.Add("Vary", "Authorization, Accept-Encoding")
	if unchanged {
		h.Set("Cache-Control", revalidate)
		c.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	describeBody(h, jsonType, revalidate)
	list.send(first)
	return nil
}

// A listReader goes through one request's list.
type listReader struct {
	*call
	query refdata.ListQuery // its Paging is what is still to be read
	id    listID
	done  bool
}

var (
	listStart = newGzipPart([]byte(successStart + `{"codes":[`))
	listComma = newGzipPart([]byte(","))
)

func (l *listReader) send(current *chunk) {
	var body partWriter = plainWriter{l.w}
	if len(current.plain) >= compressFrom && acceptsGzip(l.r) {
		l.w.Header().Set("Content-Encoding", "gzip")
		body = newGzipWriter(l.w)
	} else if l.done {
		l.w.Header().Set("Content-Length", strconv.Itoa(len(listStart.plain)+len(current.plain)+len(l.end())))
	}
	err := cmp.Or(body.writePart(&listStart), body.writePart(&current.gzipPart))
	for err == nil && !l.done {
		current, err = l.next()
		if err != nil {
			l.logFailure(err)
			panic(http.ErrAbortHandler) // the client must not take part of a list for the whole
		}
		err = cmp.Or(body.writePart(&listComma), body.writePart(&current.gzipPart))
	}
	_ = body.end(l.end()) // like the writes, it fails only if the client has gone
}

func (l *listReader) end() []byte {
	return appendMeta(append(make([]byte, 0, 128), "]}"...), l.correlation, &l.query.Cursor)
}

func (l *listReader) next() (*chunk, error) {
	key := chunkKey{list: l.id, cursor: l.query.Cursor, limit: l.query.Limit}
	if key.limit == 0 || key.limit > chunkCodes && key.limit <= refdata.MaxPage {
		key.limit = chunkCodes
	}
	next, err := l.load(key)
	if err != nil {
		return nil, err
	}
	l.done = next.nextCursor == "" || next.codes == l.query.Limit
	l.query.Cursor = next.nextCursor
	l.query.Limit = max(l.query.Limit-next.codes, 0)
	return next, nil
}

func (l *listReader) load(key chunkKey) (*chunk, error) {
	if kept, ok := l.cache.chunks.GetIfPresent(key); ok {
		return kept, nil
	}
	done, err := l.cache.turns.Take(l.ctx(), l.who.TenantID)
	if err != nil {
		return nil, err
	}
	defer done()
	key.cursor = strings.Clone(key.cursor) // it may be a slice of the request
	// Others may be waiting for this chunk, so one client's leaving must not end it.
	return l.cache.chunks.Get(context.WithoutCancel(l.ctx()), key, otter.LoaderFunc[chunkKey, *chunk](l.encode))
}

func (l *listReader) encode(ctx context.Context, key chunkKey) (*chunk, error) {
	q := l.query
	q.Limit = key.limit
	page, err := l.service.List(ctx, l.who.TenantID, l.valueSet, q)
	if err != nil {
		return nil, err
	}
	data := make([]byte, 0, resolvedBytes*len(page.Items))
	for i := range page.Items {
		if len(data) > chunkBytes {
			key.limit = i // for the cursor after the codes that fit
			return l.encode(ctx, key)
		}
		if i > 0 {
			data = append(data, ',')
		}
		data = appendResolved(data, &page.Items[i])
	}
	return &chunk{gzipPart: newGzipPart(data), codes: len(page.Items), nextCursor: page.NextCursor}, nil
}

// identifyList leaves out the tenant where it sees the plain baseline, so that all such tenants share a list.
func identifyList(tenant string, v *layer.View, q *refdata.ListQuery) listID {
	if v.Own == layer.NoOverlay {
		tenant = ""
	}
	// A revision of the first release has no check of its own.
	text := binary.BigEndian.AppendUint32(append(make([]byte, 0, 256), v.Set.ID[:]...), v.Check())
	for _, field := range [...]string{
		tenant, q.Revision, q.Locale, strconv.FormatBool(q.IncludeDeprecated),
		strconv.Itoa(q.Limit), q.Cursor, q.Parent, strconv.FormatBool(q.Roots), string(q.Sort), whereKey(q.Where),
	} {
		text = strconv.AppendInt(text, int64(len(field)), 10)
		text = append(append(text, ':'), field...)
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
