package inventory

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const maxRows = 5000

// view is what the listing actions have in common.
type view struct {
	Where  jsontext.Value `json:"where,omitzero"`
	Select []string       `json:"select,omitzero" validate:"max=100"`
	Sort   []sortColumn   `json:"sort_columns,omitzero" validate:"max=100"`
}

type sortColumn struct {
	Column    string `json:"column"`
	Direction string `json:"direction"`
}

func (q *query) apply(v view) (conditions int, err error) {
	if len(v.Select) > 0 {
		for _, name := range v.Select {
			if _, ok := q.column(name); !ok {
				return 0, badRequest("Invalid select fields", fmt.Sprintf("%s has no field %.64q", q.resource, name))
			}
		}
		q.shown = slices.DeleteFunc(slices.Clone(q.columns), func(c column) bool { return !slices.Contains(v.Select, string(c)) })
	}
	var order string
	for _, s := range v.Sort {
		direction, ok := map[string]string{"": " ASC, ", "ASC": " ASC, ", "DESC": " DESC, "}[strings.ToUpper(s.Direction)]
		if c, known := q.column(s.Column); known && ok {
			order += string(c) + direction
		}
	}
	if len(v.Sort) > 0 && order == "" {
		return 0, invalid("sort_columns", "needs a field of %s and the direction ASC or DESC", q.resource)
	}
	q.order = order + string(q.key) // the key breaks ties, so that pages do not overlap
	conditions, _, err = q.where(v.Where)
	return conditions, err
}

// search keeps the rows in which one field, or any of the usual ones, contains term in any letter case.
func (q *query) search(term text, parameter, field string) error {
	columns := q.searched
	if c, ok := q.column(field); ok {
		columns = []column{c}
	} else if field != "" && field != "all" {
		return invalid(parameter, "must be a field of %s, or all", q.resource)
	}
	if term != "" {
		bound := q.bind(string(term))
		q.conditions += " AND (" + join(columns, " OR ", func(c column) string {
			return fmt.Sprintf("strpos(lower(%s::text), lower(%s)) > 0", c, bound)
		}) + ")"
	}
	return nil
}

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
	q, reply := t.of(r), object{"success": true}
	in, err := parse[readBody](r)
	if err = cmp.Or(err, q.search(in.Search, "search_by", in.SearchBy)); err != nil {
		return nil, retitle(err, "Validation failed", "Validation failed")
	}
	if _, err := q.apply(in.view); err != nil {
		return nil, err
	}
	limit, offset := min(valueOr(in.Limit, 1000), maxRows), 0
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
	reply["data"], reply["count"] = rows, len(rows)
	return reply, err
}

func (t *table) first(r *request) (object, error) {
	q := t.of(r)
	in, parseErr := parse[view](r)
	switch conditions, err := q.apply(in); {
	case parseErr != nil, err != nil:
		return nil, cmp.Or(parseErr, err)
	case in.Where == nil:
		return nil, badRequest("Missing required field", "where is required for first")
	case conditions != 1:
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
	in, parseErr := parse[datatablesBody](r)
	_, err := q.apply(in.view)
	if err = cmp.Or(parseErr, err, q.search(in.Search.Value, "searchBy", in.SearchBy)); err != nil {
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

// lookup shows each row as an id and a text. A GET searches, and a POST filters.
func (t *table) lookup(r *request) (object, error) {
	q, reply := t.of(r), object{"success": true, "timestamp": now()}
	q.shown, q.extra = nil, fmt.Sprintf("'id', %s, 'text', %s,", t.key, t.label)
	in, parseErr := parse[struct {
		view
		Selected text `json:"selected_tag"`
	}](r)
	_, err := q.apply(in.view)
	mode, search := "static", r.URL.Query().Get("search")
	if r.Method != http.MethodPost {
		mode, reply["search"] = "dynamic", search
	}
	switch {
	case r.Header.Get("X-Request-Mode") != mode:
		return nil, badRequest("Invalid Request Mode", "This lookup needs the header X-Request-Mode: "+mode)
	case parseErr != nil, err != nil:
		return nil, retitle(cmp.Or(parseErr, err), "Invalid Payload", "")
	case strings.ContainsRune(search, 0) || !utf8.ValidString(search) || utf8.RuneCountInString(search) > 100:
		return nil, badRequest("Invalid search parameter", "search must be text of at most 100 characters")
	}
	if in.Selected != "" {
		reply["selectedTag"] = in.Selected
	}
	if asked := recordOf(in.view); len(asked) > 0 {
		reply["query"] = asked
	}
	searchErr := q.search(text(search), "", "")
	rows, err := q.list(maxRows+1, 0)
	if len(rows) > maxRows {
		rows, reply["truncated"] = rows[:maxRows], true
	}
	for _, row := range rows {
		if strings.EqualFold(row.text("id"), string(in.Selected)) {
			row["selected"] = encode("true")
		}
	}
	reply["count"], reply["data"] = len(rows), rows
	return reply, cmp.Or(searchErr, err)
}
