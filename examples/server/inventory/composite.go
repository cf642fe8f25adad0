package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// The composite actions write a receipt and its lines in one transaction.

const maxLines = 1000

type (
	createCompositeBody struct {
		Receipt struct {
			inbound
			Lines []line `json:"stock_inbound_item" validate:"max=1000,dive"`
		} `json:"stock_inbound"`
	}
	updateCompositeBody struct {
		Receipt struct {
			inbound
			Lines lineChanges `json:"stock_inbound_item"`
		} `json:"stock_inbound"`
	}
	lineChanges struct {
		Delete []line `json:"delete" validate:"max=1000"`
		Update []line `json:"update" validate:"max=1000,dive"`
		Insert []line `json:"insert" validate:"max=1000,dive"`
	}
)

func parseComposite[B any](r *request) (body B, err error) {
	if top := members(r.body); top != nil && top["stock_inbound"].Kind() != '{' {
		return body, badRequest("Invalid payload", `Payload must have property "stock_inbound"`)
	}
	return parse[B](r)
}

func createComposite(r *request) (plan, error) {
	in, err := parseComposite[createCompositeBody](r)
	if err != nil {
		return plan{}, err
	}
	if len(in.Receipt.Lines) == 0 {
		return plan{}, badRequest("Invalid payload", `Property "stock_inbound_item" must be a non-empty array`)
	}
	header := recordOf(in.Receipt.inbound)
	err = inbounds.prepareInsert(r, header, "stock_inbound.")
	added, linesErr := newLines(r, in.Receipt.Lines, "stock_inbound.stock_inbound_item")
	return plan{work: func() (object, error) {
		if _, err := inbounds.of(r).insert(header); err != nil {
			return nil, err
		}
		row, err := finishReceipt(r, header.text(inbounds.key), added)
		return success("stock-inbound data successfully created (with detail items)", row), err
	}}, cmp.Or(err, linesErr)
}

func updateComposite(r *request) (plan, error) {
	in, err := parseComposite[updateCompositeBody](r)
	if err != nil {
		return plan{}, err
	}
	header := recordOf(in.Receipt.inbound)
	changes := in.Receipt.Lines
	existing := slices.Concat(changes.Delete, changes.Update)
	if slices.ContainsFunc(existing, lacksKey) {
		return plan{}, lines.keyRequired("each line to update or delete")
	}
	changesSomething := len(header)+len(existing)+len(changes.Insert) > 1 // one is the receipt's key
	err = inbounds.prepareUpdate(r, header, changesSomething)
	added, linesErr := newLines(r, changes.Insert, "stock_inbound.stock_inbound_item.insert")
	key := header.text(inbounds.key)
	return plan{records: []string{inbounds.lockKey(key)}, work: func() (object, error) {
		// The header goes first: its row lock keeps the totals right with record locks off, too.
		if _, err := inbounds.of(r).patch(header); err != nil {
			return nil, err
		}
		for _, l := range changes.Delete {
			stored := linesOf(r, key).with(lines.key, recordOf(l).text(lines.key))
			if _, err := lines.one(stored.remove()); err != nil {
				return nil, err
			}
		}
		for _, l := range changes.Update {
			if _, err := linesOf(r, key).patch(recordOf(l)); err != nil {
				return nil, err
			}
		}
		row, err := finishReceipt(r, key, added)
		if err != nil {
			return nil, err
		}
		row["_operations"] = encode(object{"deleted": len(changes.Delete), "updated": len(changes.Update), "inserted": len(added)})
		return success("stock-inbound data successfully updated (with detail items)", row), nil
	}}, cmp.Or(err, linesErr)
}

func lacksKey(l line) bool {
	key, _ := l.ID.Get()
	return key == ""
}

func newLines(r *request, given []line, path string) ([]record, error) {
	added := make([]record, len(given))
	for i, l := range given {
		added[i] = recordOf(l)
		if err := lines.prepareInsert(r, added[i], fmt.Sprintf("%s[%d].", path, i)); err != nil {
			return nil, err
		}
	}
	return added, nil
}

func linesOf(r *request, receipt string) *query { return lines.of(r).with(inbounds.key, receipt) }

// insertLines numbers the lines that have no number, after the highest there is.
func insertLines(r *request, receipt string, added []record) error {
	stored := linesOf(r, receipt)
	var count, last int
	err := r.tx.QueryRow(r.Context(), "SELECT count(*), coalesce(max(line_number), 0) FROM "+lines.name+" WHERE "+stored.conditions, stored.args...).Scan(&count, &last)
	if err != nil {
		return err
	}
	if count+len(added) > maxLines {
		return invalid("stock_inbound.stock_inbound_item", "must be at most %d in number", maxLines)
	}
	for _, rec := range added {
		number, _ := strconv.Atoi(string(rec["line_number"]))
		last = max(last, number)
	}
	for _, rec := range added {
		rec.setDefault(inbounds.key, receipt)
		if rec["line_number"] == nil {
			last++
			rec["line_number"] = encode(last)
		}
		if _, err := lines.of(r).insert(rec); err != nil {
			return err
		}
	}
	// A repeated line number must be a 409 now, not a failed COMMIT later.
	_, err = r.tx.Exec(r.Context(), "SET CONSTRAINTS ALL IMMEDIATE")
	return err
}

const setTotals = `(total_items, total_qty, total_amount) = (
	SELECT count(*), trim_scale(coalesce(sum(l.qty_received), 0)), trim_scale(coalesce(sum(l.total_amount), 0))
	FROM mini_inventory.stock_inbound_item l
	WHERE (l.tenant_id, l.stock_inbound_id) = (stock_inbound.tenant_id, stock_inbound.stock_inbound_id))`

// finishReceipt inserts the new lines, works out the totals, and returns the header with all its lines.
func finishReceipt(r *request, receipt string, added []record) (record, error) {
	if err := insertLines(r, receipt, added); err != nil {
		return nil, err
	}
	header, err := inbounds.of(r).with(inbounds.key, receipt).set(setTotals)
	if err != nil {
		return nil, err
	}
	all := linesOf(r, receipt)
	all.order = "line_number"
	items, err := all.list(maxLines, 0)
	header["stock_inbound_item"] = encode(items)
	return header, err
}
