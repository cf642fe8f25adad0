package admin

import (
	"maps"
	"slices"
	"strconv"

	"github.com/acuan/acuan/refdata"
)

const (
	pageSize = 50
	// Cursors only lead on, so an address keeps those of the pages before it, up to this many.
	keptCursors = 20
)

// A pager has the links around one page of a list; those that lead nowhere are empty.
type pager struct {
	Number                int
	First, Previous, Next string
}

func (v *visit) paging() refdata.Paging {
	paging := refdata.Paging{Limit: pageSize}
	if cursors := v.query["cursor"]; len(cursors) > 0 {
		paging.Cursor = cursors[len(cursors)-1]
	}
	return paging
}

func (v *visit) pager(nextCursor string) pager {
	cursors := v.query["cursor"]
	number, _ := strconv.Atoi(v.query.Get("page"))
	p := pager{Number: max(number, len(cursors)+1)}
	link := func(number int, cursors []string) string {
		query := maps.Clone(v.query)
		query.Del(doneParameter)
		query.Del("page")
		query["cursor"] = cursors[max(len(cursors)-keptCursors, 0):]
		if number > 1 {
			query.Set("page", strconv.Itoa(number))
		}
		return withQuery(v.root+v.path, query)
	}
	if p.Number > 2 {
		p.First = link(1, nil)
	}
	if len(cursors) > 1 || len(cursors) == 1 && p.Number == 2 {
		p.Previous = link(p.Number-1, cursors[:len(cursors)-1])
	}
	if nextCursor != "" {
		p.Next = link(p.Number+1, append(slices.Clip(cursors), nextCursor))
	}
	return p
}
