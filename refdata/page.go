package refdata

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json"
)

// Paging asks for one page of a list.
type Paging struct {
	Limit  int    // up to MaxPage; 0 is the list's default
	Cursor string // the NextCursor of the page before
}

// Page is part of a list. NextCursor is empty on the last page.
type Page[T any] struct {
	Items      []T
	NextCursor string
}

// position is a place in a list. Each list fills the fields that it sorts by,
// so a cursor stays good while items come and go.
type position struct {
	Rank   int64   `json:"r,omitzero"`
	Order  int32   `json:"o,omitzero"`
	Label  []byte  `json:"l,omitzero"`
	Code   string  `json:"c,omitzero"`
	Period instant `json:"p,omitzero"`
}

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.Rank, q.Rank), cmp.Compare(p.Order, q.Order),
		strings.Compare(string(p.Label), string(q.Label)), strings.Compare(p.Code, q.Code), cmp.Compare(p.Period, q.Period))
}

type cursor struct {
	List  string   `json:"k"`
	After position `json:"a"`
}

// pager is a checked Paging. The zero pager takes everything.
type pager struct {
	list     string
	limit    int
	after    *position
	expected int // about how many items a whole list has, if that is known
}

func (p Paging) open(list string, defaultLimit int) (pager, error) {
	if p.Limit < 0 || p.Limit > MaxPage {
		return pager{}, invalid("limit", "must be from 1 to %d", MaxPage)
	}
	opened := pager{list: list, limit: cmp.Or(p.Limit, defaultLimit)}
	if p.Cursor == "" {
		return opened, nil
	}
	var c cursor
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || json.Unmarshal(text, &c) != nil || c.List != list || !storable(c.After.Code) || c.After.Rank < 0 {
		return pager{}, invalid("cursor", "is not a cursor of this list")
	}
	opened.after = &c.After
	return opened, nil
}

func (p pager) cursor(after position) string {
	text, _ := json.Marshal(cursor{p.list, after}) // codes are valid UTF-8
	return base64.RawURLEncoding.EncodeToString(text)
}

// passed reports whether an earlier page had the position.
func (p pager) passed(at position) bool { return p.after != nil && at.compare(*p.after) <= 0 }

// rank is the Rank of the cursor, or start on the first page.
func (p pager) rank(start int64) int64 {
	if p.after == nil {
		return start
	}
	return p.after.Rank
}

// pageOf makes a page from up to limit+1 items.
func pageOf[T any](p pager, items []T, at func(T) position) Page[T] {
	if len(items) <= p.limit {
		return Page[T]{Items: items}
	}
	return Page[T]{Items: items[:p.limit], NextCursor: p.cursor(at(items[p.limit-1]))}
}

func mapPage[T, U any](page Page[T], convert func(T) U) Page[U] {
	items := make([]U, len(page.Items))
	for i, item := range page.Items {
		items[i] = convert(item)
	}
	return Page[U]{Items: items, NextCursor: page.NextCursor}
}
