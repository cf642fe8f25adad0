package store

import (
	"slices"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// A column says how one field of a row is written and read.
type column struct {
	name    string
	sqlType string
	value   func(*layer.Row) any
	target  func(*layer.Row) any
}

// The id comes first.
var sharedColumns = []column{
	idColumn("id", func(r *layer.Row) *uuid.UUID { return &r.ID }),
	plainColumn("code", "text", func(r *layer.Row) *string { return &r.Code }),
	optionalColumn("parent", func(r *layer.Row) *string { return &r.Parent }),
	{name: "labels", sqlType: "json", value: labelsValue, target: func(r *layer.Row) any { return &labelsTarget{row: r} }},
	plainColumn("sort_order", "integer", func(r *layer.Row) *int32 { return &r.SortOrder }),
	repeatedColumn("metadata", "json", func(r *layer.Row) *string { return (*string)(&r.Metadata) }),
	instantColumn("valid_from", func(r *layer.Row) *layer.Instant { return &r.From }),
	instantColumn("valid_to", func(r *layer.Row) *layer.Instant { return &r.To }),
	instantColumn("deprecated_at", func(r *layer.Row) *layer.Instant { return &r.Deprecated }),
	plainColumn("version", "bigint", func(r *layer.Row) *int64 { return &r.Version }),
	instantColumn("created_at", func(r *layer.Row) *layer.Instant { return &r.Created }),
	instantColumn("updated_at", func(r *layer.Row) *layer.Instant { return &r.Updated }),
	repeatedColumn("provenance", "text", func(r *layer.Row) *string { return (*string)(&r.Provenance) }),
	plainColumn("heading", "boolean", func(r *layer.Row) *bool { return &r.Heading }),
}

var baselineColumns = slices.Concat(sharedColumns, []column{
	idColumn("import_id", func(r *layer.Row) *uuid.UUID { return &r.Origin }),
	idColumn("successor_id", func(r *layer.Row) *uuid.UUID { return &r.Successor }),
	optionalColumn("successor_code", func(r *layer.Row) *string { return &r.SuccessorCode }),
})

var tenantColumns = slices.Concat(sharedColumns, []column{
	idColumn("base_code_id", func(r *layer.Row) *uuid.UUID { return &r.Origin }),
	{name: "followed_order", sqlType: "integer", value: followedOrderValue, target: func(r *layer.Row) any { return (*followedOrderTarget)(r) }},
	plainColumn("whole_labels", "boolean", func(r *layer.Row) *bool { return &r.WholeLabels }),
})

func followedOrderValue(r *layer.Row) any {
	return pgtype.Int4{Int32: r.SortOrder, Valid: r.InheritsOrder}
}

// followedOrderTarget is read after sort_order, which it has to equal.
type followedOrderTarget layer.Row

func (t *followedOrderTarget) ScanInt64(order pgtype.Int8) error {
	t.InheritsOrder = order.Valid && order.Int64 == int64(t.SortOrder)
	return nil
}

func plainColumn[T any](name, sqlType string, field func(*layer.Row) *T) column {
	return column{
		name:    name,
		sqlType: sqlType,
		value:   func(r *layer.Row) any { return *field(r) },
		target:  func(r *layer.Row) any { return field(r) },
	}
}

// repeatedColumn is text that neighbouring rows often share.
func repeatedColumn(name, sqlType string, field func(*layer.Row) *string) column {
	c := plainColumn(name, sqlType, field)
	c.target = func(r *layer.Row) any { return (*textTarget)(field(r)) }
	return c
}

// optionalColumn is text that is NULL where it is empty.
func optionalColumn(name string, field func(*layer.Row) *string) column {
	c := repeatedColumn(name, "text", field)
	c.value = func(r *layer.Row) any { return nullText(*field(r)) }
	return c
}

// textTarget keeps the string of the row before where it is the same, which saves its memory.
type textTarget string

func (t *textTarget) ScanBytes(text []byte) error {
	if string(*t) != string(text) {
		*t = textTarget(text)
	}
	return nil
}

func nullText[T ~string](s T) pgtype.Text { return pgtype.Text{String: string(s), Valid: s != ""} }

func idColumn(name string, field func(*layer.Row) *uuid.UUID) column {
	return column{
		name:    name,
		sqlType: "uuid",
		value:   func(r *layer.Row) any { return nullID(*field(r)) },
		target:  func(r *layer.Row) any { return (*idTarget)(field(r)) },
	}
}

// idTarget reads NULL as the nil id.
type idTarget uuid.UUID

func (t *idTarget) ScanUUID(id pgtype.UUID) error {
	*t = id.Bytes
	return nil
}

func nullID(id uuid.UUID) pgtype.UUID { return pgtype.UUID{Bytes: id, Valid: id != uuid.Nil} }

func instantColumn(name string, field func(*layer.Row) *layer.Instant) column {
	return column{
		name:    name,
		sqlType: "timestamptz",
		value: func(r *layer.Row) any {
			return pgtype.Timestamptz{Time: field(r).Time(), Valid: *field(r) != layer.Never}
		},
		target: func(r *layer.Row) any { return (*instantTarget)(field(r)) },
	}
}

// instantTarget reads NULL as never.
type instantTarget layer.Instant

func (t *instantTarget) ScanTimestamptz(at pgtype.Timestamptz) error {
	*t = instantTarget(layer.Never)
	if at.Valid {
		*t = instantTarget(layer.InstantOf(at.Time))
	}
	return nil
}

type storedLabel struct {
	Locale      string `json:"locale"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

func labelsValue(r *layer.Row) any {
	labels := make([]storedLabel, len(r.Labels))
	for i, l := range r.Labels {
		labels[i] = storedLabel(l)
	}
	text, _ := json.Marshal(labels) // checked labels are valid UTF-8
	return string(text)
}

type labelsTarget struct {
	row     *layer.Row
	scratch []storedLabel
}

func (t *labelsTarget) ScanBytes(text []byte) error {
	if err := json.Unmarshal(text, &t.scratch); err != nil {
		return err
	}
	t.row.Labels = make([]reftype.Label, len(t.scratch))
	for i, l := range t.scratch {
		// One copy of each tag saves memory, and a cache miss in every look-up.
		l.Locale = unique.Make(l.Locale).Value()
		t.row.Labels[i] = reftype.Label(l)
	}
	return nil
}
