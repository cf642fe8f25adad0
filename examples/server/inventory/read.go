package inventory

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"
)

const maxRows = 5000

type readBody struct {
	view
	Page     *int32 `json:"page" validate:"omitnil,min=1"`
	PerPage  *int32 `json:"per_page" validate:"omitnil,min=1,max=100"`
	Limit    *int32 `json:"limit" validate:"omitnil,min=1"`
	Search   text   `json:"search_value" validate:"max=255"`
	SearchBy string `json:"search_by"`
}

func valueOr(given *int32, otherwise int) int {
	if given == nil {
		return otherwise
	}
	return int(*given)
}

func (t *table) read(r *request) (object, error) {
	q := t.of(r)
	reply := object{"success": true}
	in, err := parse[readBody](r)
	if err == nil {
		err = q.search(in.Search, "search_by", in.SearchBy)
	}
	if err != nil {
		return nil, retitle(err, "Validation failed", "Validation failed")
	}
	if err := q.apply(in.view); err != nil {
		return nil, err
	}
	limit := min(valueOr(in.Limit, 1000), maxRows)
	offset := 0
	if page := valueOr(in.Page, 0); page > 0 {
		total, err := q.count()
		if err != nil {
			return nil, err
		}
		limit = valueOr(in.PerPage, 10)
		offset = (page - 1) * limit
		reply["pagination"] = object{
			"current_page": page, "per_page": limit, "total_records": total, "total_pages": (total + limit - 1) / limit,
			"has_next": offset+limit < total, "has_previous": page > 1,
		}
	}
	rows, err := q.list(limit, offset)
	reply["data"] = rows
	reply["count"] = len(rows)
	return reply, err
}

func (t *table) first(r *request) (object, error) {
	q := t.of(r)
	in, err := parse[view](r)
	if err == nil {
		err = q.apply(in)
	}
	switch {
	case err != nil:
		return nil, err
	case in.Where == nil:
		return nil, badRequest("Missing required field", "where is required for first")
	case q.filters != 1:
		return nil, badRequest("Invalid where format", "where must be one {key, value}")
	}
	rows, err := q.list(1, 0)
	return object{"success": true, "count": len(rows), "data": rows, "timestamp": now()}, err
}

type datatablesBody struct {
	view
	Draw   *int32 `json:"draw"`
	Start  int32  `json:"start" validate:"min=0"`
	Length *int32 `json:"length" validate:"omitnil,min=1"`
	Search struct {
		Value text `json:"value" validate:"max=255"`
	} `json:"search"`
	SearchBy string `json:"searchBy"`
}

func (t *table) datatables(r *request) (object, error) {
	q := t.of(r)
	in, err := parse[datatablesBody](r)
	if err == nil {
		err = cmp.Or(q.apply(in.view), q.search(in.Search.Value, "searchBy", in.SearchBy))
	}
	if err != nil {
		return nil, retitle(err, "Bad Request", "")
	}
	total, totalErr := t.of(r).count()
	filtered, filteredErr := q.count()
	rows, err := q.list(min(valueOr(in.Length, 10), 1000), int(in.Start))
	for i, row := range rows {
		row["rownumerator"] = encode(int(in.Start) + i + 1)
	}
	return object{"draw": valueOr(in.Draw, 1), "recordsTotal": total, "recordsFiltered": filtered, "data": rows}, cmp.Or(totalErr, filteredErr, err)
}

type lookupBody struct {
	view
	Selected text `json:"selected_tag"`
}

// lookup shows each row as an id and a text. A GET searches, and a POST filters.
func (t *table) lookup(r *request) (object, error) {
	reply := object{"success": true, "timestamp": now()}
	q := t.of(r)
	q.shown = nil
	q.extra = fmt.Sprintf("'id', %s, 'text', %s,", t.key, t.label)
	in, err := parse[lookupBody](r)
	if err == nil {
		err = q.apply(in.view)
	}
	mode := "static"
	search := r.URL.Query().Get("search")
	if r.Method != http.MethodPost {
		mode = "dynamic"
		reply["search"] = search
	}
	switch {
	case r.Header.Get("X-Request-Mode") != mode:
		return nil, badRequest("Invalid Request Mode", "This lookup needs the header X-Request-Mode: "+mode)
	case err != nil:
		return nil, retitle(err, "Invalid Payload", "")
	case strings.ContainsRune(search, 0) || !utf8.ValidString(search) || utf8.RuneCountInString(search) > 100:
		return nil, badRequest("Invalid search parameter", "search must be text of at most 100 characters")
	}
	if in.Selected != "" {
		reply["selectedTag"] = in.Selected
	}
	if asked := recordOf(in.view); len(asked) > 0 {
		reply["query"] = asked
	}
	q.contains(q.searched, text(search))
	rows, err := q.list(maxRows+1, 0)
	if len(rows) > maxRows {
		rows = rows[:maxRows]
		reply["truncated"] = true
	}
	for _, row := range rows {
		if strings.EqualFold(row.text("id"), string(in.Selected)) {
			row["selected"] = encode("true")
		}
	}
	reply["data"] = rows
	reply["count"] = len(rows)
	return reply, err
}
