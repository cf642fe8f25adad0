package inventory

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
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

func (t *table) read(r *request) (plan, error) {
	q := t.of(r.tenant)
	in, err := parse[readBody](r)
	if err = cmp.Or(err, q.search(in.Search, "search_by", in.SearchBy)); err != nil {
		return plan{}, retitle(err, "Validation failed", "Validation failed")
	}
	_, err = q.apply(in.view)
	return plan{work: func(ctx context.Context, tx pgx.Tx) (object, error) {
		reply := object{"success": true}
		limit, offset := min(valueOr(in.Limit, 1000), maxRows), 0
		if page := valueOr(in.Page, 0); page > 0 {
			total, err := q.count(ctx, tx)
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
		rows, err := q.list(ctx, tx, limit, offset)
		reply["data"], reply["count"] = rows, len(rows)
		return reply, err
	}}, err
}

func (t *table) first(r *request) (plan, error) {
	in, err := parse[view](r)
	if err != nil {
		return plan{}, err
	}
	q := t.of(r.tenant)
	switch conditions, err := q.apply(in); {
	case err != nil:
		return plan{}, err
	case in.Where == nil:
		return plan{}, badRequest("Missing required field", "where is required for first")
	case conditions != 1:
		return plan{}, badRequest("Invalid where format", "where must be one {key, value}")
	}
	return plan{work: func(ctx context.Context, tx pgx.Tx) (object, error) {
		rows, err := q.list(ctx, tx, 1, 0)
		return object{"success": true, "count": len(rows), "data": rows, "timestamp": now()}, err
	}}, nil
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

func (t *table) datatables(r *request) (plan, error) {
	q := t.of(r.tenant)
	in, err := parse[datatablesBody](r)
	if err == nil {
		_, err = q.apply(in.view)
	}
	if err = cmp.Or(err, q.search(in.Search.Value, "searchBy", in.SearchBy)); err != nil {
		return plan{}, retitle(err, "Bad Request", "")
	}
	return plan{work: func(ctx context.Context, tx pgx.Tx) (object, error) {
		total, totalErr := t.of(r.tenant).count(ctx, tx)
		filtered, filteredErr := q.count(ctx, tx)
		rows, err := q.list(ctx, tx, min(valueOr(in.Length, 10), 1000), int(in.Start))
		for i, row := range rows {
			row["rownumerator"] = encode(int(in.Start) + i + 1)
		}
		return object{"draw": valueOr(in.Draw, 1), "recordsTotal": total, "recordsFiltered": filtered, "data": rows},
			cmp.Or(totalErr, filteredErr, err)
	}}, nil
}

func (t *table) dynamicLookup(r *request) (plan, error) {
	search := r.URL.Query().Get("search")
	var term text
	if term.UnmarshalText([]byte(search)) != nil || !utf8.ValidString(search) || utf8.RuneCountInString(search) > 100 {
		return plan{}, badRequest("Invalid search parameter", "search must be text of at most 100 characters")
	}
	q := t.choices(r)
	return q.lookup("", object{"search": search}), cmp.Or(needMode(r.Header, "dynamic"), q.search(term, "", ""))
}

type lookupBody struct {
	view
	Selected text `json:"selected_tag"`
}

func (t *table) staticLookup(r *request) (plan, error) {
	q, reply := t.choices(r), object{}
	in, err := parse[lookupBody](r)
	if err == nil {
		_, err = q.apply(in.view)
	}
	if err != nil {
		err = retitle(err, "Invalid Payload", "")
	}
	if in.Selected != "" {
		reply["selectedTag"] = in.Selected
	}
	if asked := recordOf(in.view); len(asked) > 0 {
		reply["query"] = asked
	}
	return q.lookup(string(in.Selected), reply), cmp.Or(needMode(r.Header, "static"), err)
}

func needMode(header http.Header, mode string) error {
	if header.Get("X-Request-Mode") != mode {
		return badRequest("Invalid Request Mode", "This lookup needs the header X-Request-Mode: "+mode)
	}
	return nil
}

// choices shows each row as an id and a text.
func (t *table) choices(r *request) *query {
	q := t.of(r.tenant)
	q.shown, q.extra = nil, fmt.Sprintf("'id', %s, 'text', %s,", t.key, t.label)
	return q
}

func (q *query) lookup(selected string, reply object) plan {
	return plan{work: func(ctx context.Context, tx pgx.Tx) (object, error) {
		rows, err := q.list(ctx, tx, maxRows+1, 0)
		if len(rows) > maxRows {
			rows, reply["truncated"] = rows[:maxRows], true
		}
		for _, row := range rows {
			if strings.EqualFold(row.text("id"), selected) {
				row["selected"] = encode("true")
			}
		}
		reply["success"], reply["count"], reply["data"], reply["timestamp"] = true, len(rows), rows, now()
		return reply, err
	}}
}
