package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/patch"
)

func (t *table) create(r *request) (plan, error) {
	rec, err := t.parse(r)
	if err == nil {
		err = t.prepareInsert(r, rec, "")
	}
	return plan{work: func() (object, error) {
		row, err := t.of(r).insert(rec)
		return success(t.resource+" data successfully added", row), err
	}}, err
}

// prepareInsert fills in the key and the author, and names the missing fields under path.
func (t *table) prepareInsert(r *request, rec record, path string) error {
	rec.setDefault(t.key, uuid.Must(uuid.NewV7()).String())
	rec.setDefault("created_by", r.actor)
	var missing []patch.Fault
	for _, c := range t.required {
		if rec[c] == nil {
			missing = append(missing, patch.Fault{Field: path + string(c), Problem: "is required"})
		}
	}
	if missing != nil {
		return &patch.Error{Faults: missing}
	}
	return nil
}

func (t *table) update(r *request) (plan, error) {
	rec, err := t.parse(r)
	if err == nil {
		err = t.prepareUpdate(r, rec, len(rec) > 1)
	}
	return plan{records: []string{t.lockKey(rec.text(t.key))}, work: func() (object, error) {
		row, err := t.of(r).patch(rec)
		return success(t.resource+" data successfully updated", row), err
	}}, err
}

// prepareUpdate demands the key, and records the author unless the request changes nothing.
func (t *table) prepareUpdate(r *request, rec record, changes bool) error {
	switch {
	case rec.text(t.key) == "":
		return t.keyRequired("update")
	case rec["created_by"] != nil:
		return invalid("created_by", "cannot be changed")
	case changes:
		rec.setDefault("updated_by", r.actor)
		rec.setDefault("updated_at", "now") // PostgreSQL reads this as the time of the transaction
	}
	return nil
}

func (t *table) keyRequired(action string) error {
	return badRequest("Missing required field", fmt.Sprintf("Primary key (%s) is required for %s", t.key, action))
}

func (t *table) delete(r *request) (plan, error) {
	in, err := parse[struct {
		Where jsontext.Value `json:"where"`
	}](r)
	if err != nil {
		return plan{}, err
	}
	q := t.of(r)
	err = q.where(in.Where)
	if err == nil && q.filters == 0 {
		err = badRequest("Missing required field", "where is required for delete, with at least one condition")
	}
	return plan{records: q.records, work: func() (object, error) {
		rows, err := q.remove()
		if pg, ok := errors.AsType[*pgconn.PgError](err); ok && pg.Code == foreignKeyViolation {
			return nil, refuse(http.StatusConflict, "Foreign key constraint", "This record is still referenced by "+pg.TableName)
		}
		if _, err := t.one(rows, err); err != nil {
			return nil, err
		}
		message := "Successfully deleted 1 record"
		if len(rows) > 1 {
			message = fmt.Sprintf("Successfully deleted %d records", len(rows))
		}
		return object{"success": true, "message": message, "deleted_count": len(rows), "deleted_items": rows, "timestamp": now()}, nil
	}}, err
}

type (
	adjustBody struct {
		ID          id           `json:"item_product_id"`
		Adjustments []adjustment `json:"adjustments" validate:"max=100,dive"`
		Reason      text         `json:"reason" validate:"max=2000"`
		UpdatedBy   text         `json:"updated_by" validate:"max=255"`
	}
	adjustment struct {
		Field string  `json:"field" validate:"oneof=stock min_stock"`
		Value decimal `json:"value" validate:"required,ne=0"`
	}
)

// adjust adds to a product's quantities: the action that must never run twice.
func adjust(r *request) (plan, error) {
	in, err := parse[adjustBody](r)
	switch {
	case err != nil:
		return plan{}, retitle(err, "Validation error", "")
	case in.ID == "":
		return plan{}, products.keyRequired("adjust")
	case len(in.Adjustments) == 0:
		return plan{}, badRequest("Invalid payload", `Property "adjustments" must be a non-empty array`)
	}
	q := products.of(r).with(products.key, string(in.ID))
	q.shown = []column{products.key}
	assignments := "updated_at = now(), updated_by = " + q.bind(cmp.Or(string(in.UpdatedBy), r.actor)) + ", adjust_reason = " + q.bind(string(in.Reason))
	sums := map[column]string{}
	for _, a := range in.Adjustments {
		c, _ := products.column(a.Field) // the tag allows only columns
		sums[c] += " + " + q.bind(string(a.Value))
	}
	for _, c := range slices.Sorted(maps.Keys(sums)) {
		assignments += fmt.Sprintf(", %s = trim_scale(%[1]s%s)", c, sums[c])
		q.shown = append(q.shown, c)
	}
	return plan{records: []string{products.lockKey(string(in.ID))}, work: func() (object, error) {
		row, err := q.set(assignments)
		return success("item-product data successfully adjusted", row), err
	}}, nil
}
