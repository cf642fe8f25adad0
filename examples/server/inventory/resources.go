package inventory

import (
	"strings"

	"github.com/acuan/acuan/patch"
)

// These structs are the fields that a client may send. Each serves create and
// update alike: a patch.Field tells a field left out from one set to null.
// Rules after omitnil judge only what was sent, so a product whose unit has since
// been retired can still be renamed.

type supplier struct {
	ID       patch.Field[id]   `json:"supplier_id,omitzero"`
	Code     patch.Field[text] `json:"supplier_code,omitzero" patch:"notnull" validate:"omitnil,notblank,max=50"`
	Name     patch.Field[text] `json:"supplier_name,omitzero" patch:"notnull" validate:"omitnil,notblank,max=255"`
	Email    patch.Field[text] `json:"email,omitzero" validate:"omitnil,max=255,email"`
	Phone    patch.Field[text] `json:"phone,omitzero" validate:"omitnil,max=50"`
	Address  patch.Field[text] `json:"address,omitzero" validate:"omitnil,max=2000"`
	IsActive patch.Field[bool] `json:"is_active,omitzero" patch:"notnull"`
	authors
}

type product struct {
	ID           patch.Field[id]      `json:"item_product_id,omitzero"`
	Code         patch.Field[text]    `json:"product_code,omitzero" patch:"notnull" validate:"omitnil,notblank,max=50"`
	Name         patch.Field[text]    `json:"product_name,omitzero" patch:"notnull" validate:"omitnil,notblank,max=255"`
	SKU          patch.Field[text]    `json:"sku,omitzero" validate:"omitnil,notblank,max=100"`
	UOM          patch.Field[text]    `json:"uom,omitzero" validate:"omitnil,refdata=unit_of_measure"`
	SellingPrice patch.Field[decimal] `json:"selling_price,omitzero" patch:"notnull" validate:"omitnil,nonnegative"`
	Stock        patch.Field[decimal] `json:"stock,omitzero" patch:"notnull" validate:"omitnil,nonnegative"`
	MinStock     patch.Field[decimal] `json:"min_stock,omitzero" patch:"notnull" validate:"omitnil,nonnegative"`
	authors
}

type inbound struct {
	ID          patch.Field[id]   `json:"stock_inbound_id,omitzero"`
	Number      patch.Field[text] `json:"inbound_number,omitzero" patch:"notnull" validate:"omitnil,notblank,max=50"`
	Date        patch.Field[text] `json:"inbound_date,omitzero" patch:"notnull" validate:"omitnil,date"`
	WarehouseID patch.Field[text] `json:"warehouse_id,omitzero" validate:"omitnil,max=100"`
	SupplierID  patch.Field[id]   `json:"supplier_id,omitzero" validate:"omitnil,notblank"`
	Status      patch.Field[text] `json:"status,omitzero" patch:"notnull" validate:"omitnil,notblank,max=50"`
	Notes       patch.Field[text] `json:"notes,omitzero" validate:"omitnil,max=2000"`
	authors
}

type line struct {
	ID        patch.Field[id]      `json:"stock_inbound_item_id,omitzero"`
	Number    patch.Field[int]     `json:"line_number,omitzero" patch:"notnull" validate:"omitnil,min=1,max=1000000"`
	ProductID patch.Field[id]      `json:"item_product_id,omitzero" patch:"notnull" validate:"omitnil,notblank"`
	Quantity  patch.Field[decimal] `json:"qty_received,omitzero" patch:"notnull" validate:"omitnil,nonnegative,ne=0"`
	UOM       patch.Field[text]    `json:"uom,omitzero" validate:"omitnil,refdata=unit_of_measure"`
	UnitPrice patch.Field[decimal] `json:"unit_price,omitzero" patch:"notnull" validate:"omitnil,nonnegative"`
}

type authors struct {
	CreatedBy patch.Field[text] `json:"created_by,omitzero" patch:"notnull" validate:"omitnil,notblank,max=255"`
	UpdatedBy patch.Field[text] `json:"updated_by,omitzero" patch:"notnull" validate:"omitnil,notblank,max=255"`
}

// A table is what the actions need to know of a resource.
type table struct {
	resource string   // its name in paths and messages
	name     string   // its name in SQL
	key      column   // the primary key, within a tenant
	columns  []column // all that a client can see
	required []column // on create
	searched []column // by default
	label    string   // SQL for its text in a lookup
	parse    func(*request) (record, error)
}

var (
	suppliers = tableOf[supplier](table{
		resource: "supplier",
		label:    "supplier_code || ' - ' || supplier_name",
		columns:  []column{"created_at", "updated_at"},
		required: []column{"supplier_code", "supplier_name"},
		searched: []column{"supplier_code", "supplier_name", "email"},
	})
	products = tableOf[product](table{
		resource: "item-product",
		label:    "product_code || ' - ' || product_name",
		columns:  []column{"created_at", "updated_at"},
		required: []column{"product_code", "product_name"},
		searched: []column{"product_code", "product_name", "sku"},
	})
	inbounds = tableOf[inbound](table{
		resource: "stock-inbound",
		label:    "inbound_number",
		columns:  []column{"total_items", "total_qty", "total_amount", "created_at", "updated_at"},
		required: []column{"inbound_number"},
		searched: []column{"inbound_number", "notes"},
	})
	// Lines have no routes: they change with their receipt.
	lines = tableOf[line](table{
		resource: "stock_inbound_item",
		columns:  []column{"stock_inbound_id", "total_amount"},
		required: []column{"item_product_id", "qty_received"},
	})
)

// tableOf names a table and its key, and adds the fields of F to the columns that the server fills.
func tableOf[F any](t table) *table {
	name := strings.ReplaceAll(t.resource, "-", "_")
	t.name = "mini_inventory." + name
	t.key = column(name + "_id")
	for _, field := range patch.KnownPatchFields[F]() {
		t.columns = append(t.columns, column(field))
	}
	t.parse = func(r *request) (record, error) {
		fields, err := parse[F](r)
		return recordOf(fields), err
	}
	return &t
}
