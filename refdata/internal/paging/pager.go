package paging

import (
	"cmp"
	"encoding/base64"
	"math"
	"sort"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// MaxBytes is about the size at which a page ends before its limit.
const MaxBytes = 8 << 20

// Position is a place in a list. Each list fills the fields that it sorts by,
// so a cursor stays good while items come and go.
type Position struct {
	Rank   int64  `json:"r,omitzero"`
	Order  int32  `json:"o,omitzero"`
	Label  []byte `json:"l,omitzero"`
	Code   string `json:"c,omitzero"`
	Period int64  `json:"p,omitzero"`
}

// Compare orders two positions of one list.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Rank, q.Rank), cmp.Compare(p.Order, q.Order),
		strings.Compare(string(p.Label), string(q.Label)), strings.Compare(p.Code, q.Code), cmp.Compare(p.Period, q.Period))
}

type cursor struct {
	List  string   `json:"k"`
	After Position `json:"a"`
}

// Pager is a checked Paging. The zero pager takes everything.
type Pager struct {
	list     string
	Limit    int
	After    *Position
	Expected int // about how many items a whole list has, if that is known
}

// Open checks a Paging. list names the kind of list, so that another's cursor is refused.
func Open(p reftype.Paging, list string, defaultLimit int) (Pager, error) {
	if p.Limit < 0 || p.Limit > reftype.MaxPage {
		return Pager{}, refuse.Invalid("limit", "must be from 1 to %d", reftype.MaxPage)
	}
	opened := Pager{list: list, Limit: cmp.Or(p.Limit, defaultLimit)}
	if p.Cursor == "" {
		return opened, nil
	}
	var c cursor
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || json.Unmarshal(text, &c) != nil || c.List != list || !refuse.Storable(c.After.Code) || c.After.Rank < 0 {
		return Pager{}, refuse.Invalid("cursor", "is not a cursor of this list")
	}
	opened.After = &c.After
	return opened, nil
}

// Cursor returns the cursor to what follows a position.
func (p Pager) Cursor(after Position) string {
	text, _ := json.Marshal(cursor{p.list, after}) // codes are valid UTF-8
	return base64.RawURLEncoding.EncodeToString(text)
}

// Passed reports whether an earlier page had the position.
func (p Pager) Passed(at Position) bool { return p.After != nil && at.Compare(*p.After) <= 0 }

// Rank is the Rank of the cursor, or start on the first page.
func (p Pager) Rank(start int64) int64 {
	if p.After == nil {
		return start
	}
	return p.After.Rank
}

// PageOf makes a page from up to limit+1 items.
func PageOf[T any](p Pager, items []T, at func(T) Position) reftype.Page[T] {
	if len(items) <= p.Limit {
		return reftype.Page[T]{Items: items}
	}
	return reftype.Page[T]{Items: items[:p.Limit], NextCursor: p.Cursor(at(items[p.Limit-1]))}
}

// Map converts the items of a page.
func Map[T, U any](page reftype.Page[T], convert func(T) U) reftype.Page[U] {
	items := make([]U, len(page.Items))
	for i, item := range page.Items {
		items[i] = convert(item)
	}
	return reftype.Page[U]{Items: items, NextCursor: page.NextCursor}
}

// OlderThan is where a list that runs newest first resumes.
func (p Pager) OlderThan() (created time.Time, name string) {
	if p.After != nil {
		name = p.After.Code
	}
	return time.UnixMicro(min(p.Rank(math.MaxInt64), wire.LatestMillis*1000)), name
}

// Resume drops the part of an index that earlier pages had.
func (p Pager) Resume(index []int32, at func(i int32) Position) []int32 {
	if p.After == nil {
		return index
	}
	return index[sort.Search(len(index), func(i int) bool { return !p.Passed(at(index[i])) }):]
}
