package inventory

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func TestCreate(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i, key := range []string{``, `"supplier_id":"",`, `"supplier_id":"-",`, `"supplier_id":null,`} {
		a := r.post("supplier/create", fmt.Sprintf(`{%s"supplier_code":"S%d","supplier_name":"O'Neil \"&\" Co"}`, key, i)).
			is(201, "success=true", "message=supplier data successfully added", `data/supplier_name=O'Neil "&" Co`,
				"data/is_active=true", "data/email=null", "data/created_by=system", "data/updated_at=null", "data/tenant_id=absent")
		if id, err := uuid.Parse(a.get("data/supplier_id")); err != nil || id.Version() != 7 {
			t.Errorf("the key in %s is no UUIDv7", a.body)
		}
		for _, path := range []string{"timestamp", "data/created_at"} {
			if at, err := time.Parse("2006-01-02T15:04:05.000Z", a.get(path)); err != nil || time.Since(at).Abs() > time.Minute {
				t.Errorf("%s in %s is not now in UTC", path, a.body)
			}
		}
	}
	r.post("supplier/create", "\ufeff"+`{"data":{"supplier_code":"W","supplier_name":"W"},"options":{}}`, "X-User-Id: ana").is(201, "data/created_by=ana")
	r.post("supplier/create", `{"supplier_code":"B","supplier_name":"B","created_by":"budi"}`, "X-User-Id: ana").is(201, "data/created_by=budi")
	r.post("supplier/create", `{"supplier_code":"B","supplier_name":"B"}`).is(409, "error=Duplicate entry", "details/supplier_code~in use")
	r.post("stock-inbound/create", `{"inbound_number":"I","supplier_id":"`+idA+`"}`).
		is(400, "error=Foreign key constraint", "message=Referenced data not found", "details/supplier_id~no record")
	r.post("item-product/create", `{"product_code":"P","product_name":"P","selling_price":999999999999999.9999,"stock":"2.50","min_stock":-0.0}`).
		is(201, "data/selling_price=999999999999999.9999", "data/stock=2.5", "data/min_stock=0")
}

func TestUpdateChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	key := `{"supplier_id":"` + idA + `"`
	r.post("supplier/create", key+`,"supplier_code":"S","supplier_name":"Old","email":"a@example.com","phone":"1"}`).is(201)
	r.post("supplier/update", key+`}`).is(200, "data/supplier_name=Old", "data/updated_at=null")
	r.post("supplier/update", key+`,"supplier_name":"New","phone":null,"is_active":false}`, "Idempotency-Key: ", "X-User-Id: ana").
		is(200, "message=supplier data successfully updated", "data/supplier_name=New", "data/phone=null", "data/is_active=false",
			"data/email=a@example.com", "data/created_by=system", "data/updated_by=ana", "data/updated_at~Z")
	r.post("supplier/update", key+`,"supplier_name":null}`).is(400, "errors/supplier_name~null")
	r.post("supplier/update", key+`,"created_by":"x"}`).is(400, "errors/created_by~cannot be changed")
	r.post("supplier/update", `{"phone":"2"}`).is(400, "error=Missing required field", "message=Primary key (supplier_id) is required for update")
	r.post("supplier/update", `{"supplier_id":"`+idB+`","phone":"2"}`).is(404, "error=Data not found", "message=supplier data not found")
}

func TestAdjust(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addProduct(idA, 10)
	const path = "item-product/adjust"
	r.post(path, adjustBy(idA, "0.1")).is(200, "message=item-product data successfully adjusted", `data={"item_product_id":"`+idA+`","stock":10.1}`)
	r.post(path, `{"item_product_id":"`+idA+`","reason":"count","adjustments":[
		{"field":"stock","value":-20},{"field":"min_stock","value":3},{"field":"stock","value":10.9}]}`).is(200, "data/stock=1", "data/min_stock=3")
	var reason string
	if err := r.Pool.QueryRow(t.Context(), `SELECT adjust_reason FROM mini_inventory.item_product`).Scan(&reason); err != nil || reason != "count" {
		t.Errorf("the reason kept is %q, %v", reason, err)
	}
	r.post(path, adjustBy(idA, "-2")).is(409, "error=Constraint violation", "message=stock cannot go below 0").hasHeader("Retry-After", "")
	r.post(path, adjustBy(idB, "1")).is(404)
	r.post(path, adjustBy("", "1")).is(400, "message=Primary key (item_product_id) is required for adjust")
	r.post(path, `{"item_product_id":"`+idA+`","adjustments":[]}`).is(400, "error=Invalid payload")
	for _, delta := range []string{"0", "-0.0", `"many"`, "null", "true", "1e400"} {
		r.post(path, adjustBy(idA, delta)).is(400, "error=Validation error", "errors~adjustments[0].value")
	}
	r.post(path, strings.Replace(adjustBy(idA, "1"), `"stock"`, `"selling_price"`, 1)).is(400, "error=Validation error", "errors~stock min_stock")
	r.product(idA).is(200, "data/0/stock=1")
}

func TestDelete(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addProduct(idA, 1)
	r.addProduct(idB, 1)
	r.addProduct(idC, 1)
	r.post("stock-inbound/create-composite", receiptOf("I", `{"item_product_id":"`+idA+`","qty_received":1}`)).is(201)
	for _, body := range []string{`{"where":[]}`, `{"where":{}}`, `{"where":null}`, `{"where":{"logic":"OR","conditions":[]}}`} {
		r.post("item-product/delete", body).is(400, "error=Missing required field")
	}
	r.post("item-product/delete", `{"where":[{"key":"stock","value":1}]}`).is(409, "error=Foreign key constraint", "message~stock_inbound_item")
	one := `{"where":[{"key":"item_product_id","value":"` + idB + `"}]}`
	r.post("item-product/delete", one).is(200, "message=Successfully deleted 1 record", "deleted_count=1", "deleted_items/0/item_product_id="+idB)
	r.post("item-product/delete", one).is(404)
	r.post("stock-inbound/delete", `{"where":{"key":"inbound_number","value":"I"}}`).is(200)
	r.post("item-product/delete", `{"where":[{"key":"stock","value":1}]}`).is(200, "deleted_count=2")
}

func receiptOf(number string, items ...string) string {
	return `{"stock_inbound":{"inbound_number":"` + number + `","stock_inbound_item":[` + strings.Join(items, ",") + `]}}`
}

func TestComposites(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addProduct(idA, 0)
	const create, update = "stock-inbound/create-composite", "stock-inbound/update-composite"
	item := func(fields string) string { return `{"item_product_id":"` + idA + `",` + fields + `}` }
	made := r.post(create, receiptOf("I", item(`"qty_received":3,"unit_price":0.1,"uom":"kg"`), item(`"qty_received":1,"unit_price":0.2`), item(`"qty_received":5`))).
		is(201, "message=stock-inbound data successfully created (with detail items)", "data/total_items=3", "data/total_qty=9",
			"data/total_amount=0.5", "data/status=draft", "data/stock_inbound_item/0/total_amount=0.3", "data/stock_inbound_item/2/line_number=3")
	key := made.get("data/stock_inbound_id")
	made.is(201, "data/stock_inbound_item/1/stock_inbound_id="+key)
	existing := func(i int, fields string) string {
		return fmt.Sprintf(`{"stock_inbound_item_id":%q%s}`, made.get(fmt.Sprintf("data/stock_inbound_item/%d/stock_inbound_item_id", i)), fields)
	}
	change := func(key, changes string) string {
		return `{"stock_inbound":{"stock_inbound_id":"` + key + `","notes":"changed","stock_inbound_item":` + changes + `}}`
	}

	r.post(create, `{"inbound_number":"J"}`).is(400, `message=Payload must have property "stock_inbound"`)
	r.post(create, receiptOf("J")).is(400, `message=Property "stock_inbound_item" must be a non-empty array`)
	r.post(create, receiptOf("J", item(`"qty_received":1,"uom":"parsec"`))).is(400, "errors/stock_inbound.stock_inbound_item[0].uom~unit_of_measure")
	r.post(create, receiptOf(" ", item(`"qty_received":1`))).is(400, "errors/stock_inbound.inbound_number~blank")
	r.post(create, receiptOf("J", item(`"uom":"kg"`))).is(400, "errors/stock_inbound.stock_inbound_item[0].qty_received~required")
	r.post(create, receiptOf("J", item(`"qty_received":1`), `{"item_product_id":"`+idB+`","qty_received":1}`)).is(400, "error=Foreign key constraint")
	r.post(create, receiptOf("J", item(`"qty_received":1,"line_number":1`), item(`"qty_received":1,"line_number":1`))).is(409, "details~line_number")
	other := r.post(create, receiptOf("J", item(`"qty_received":1`), item(`"qty_received":2,"line_number":1`))).
		is(201, "data/stock_inbound_item/0/qty_received=2").get("data/stock_inbound_id")

	r.post(update, change(key, `[]`)).is(400, "errors~must be an object")
	r.post(update, change("", `{}`)).is(400, "error=Missing required field")
	r.post(update, change(idB, `{}`)).is(404)
	r.post(update, change(key, `{"update":[{"qty_received":1}]}`)).is(400, "message~stock_inbound_item_id")
	r.post(update, change(other, `{"delete":[`+existing(0, "")+`]}`)).is(404)
	r.post(update, change(other, `{"update":[`+existing(0, `,"qty_received":7`)+`]}`)).is(404)
	r.post("stock-inbound/read", `{"search_value":"changed"}`).is(200, "count=0")

	r.post(update, change(key, `{"delete":[`+existing(2, "")+`],"insert":[`+item(`"qty_received":2,"unit_price":10`)+`],
		"update":[`+existing(0, `,"line_number":2,"qty_received":4`)+`,`+existing(1, `,"line_number":1`)+`]}`)).
		is(200, "message=stock-inbound data successfully updated (with detail items)", `data/_operations={"deleted":1,"inserted":1,"updated":2}`,
			"data/notes=changed", "data/inbound_number=I", "data/total_items=3", "data/total_qty=7", "data/total_amount=20.6",
			"data/stock_inbound_item/1/uom=kg", "data/stock_inbound_item/1/total_amount=0.4", "data/stock_inbound_item/2/line_number=3")
}

func TestWithoutKeysOrLocksActionsAreStillTransactions(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(c *Config) { c.Keys, c.Locker = nil, nil })
	r.addProduct(idA, 0, "Idempotency-Key: ")
	good, dangling := `{"item_product_id":"`+idA+`","qty_received":1}`, `{"item_product_id":"`+idB+`","qty_received":1}`
	r.post("stock-inbound/create-composite", receiptOf("I", good, dangling)).is(400)
	key := r.post("stock-inbound/create-composite", receiptOf("I", good)).is(201).get("data/stock_inbound_id")
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			r.post("stock-inbound/update-composite", `{"stock_inbound":{"stock_inbound_id":"`+key+`","stock_inbound_item":{"insert":[`+good+`]}}}`,
				"Idempotency-Key: same").is(200)
		})
	}
	clients.Wait()
	r.post("stock-inbound/read", ``).is(200, "count=1", "data/0/total_items=21", "data/0/total_qty=21")
	r.post("lock/status", `{}`).is(404)
}

func TestBadInputIsRefusedByName(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const product = `{"product_code":"P","product_name":"P",`
	for _, c := range []struct{ path, body, fact string }{
		{"supplier/create", ``, "message=Payload cannot be empty"},
		{"supplier/update", ` { } `, "message=Payload cannot be empty"},
		{"supplier/create", `{"supplier_code":`, "errors~body"},
		{"supplier/create", `[1]`, "errors/body~object"},
		{"supplier/create", `null`, "errors/body~object"},
		{"supplier/create", `{"phone":"1"}`, `errors={"supplier_code":["is required"],"supplier_name":["is required"]}`},
		{"supplier/create", `{"phone":"1","phone":"2"}`, "errors~phone"},
		{"supplier/create", `{"email":"nobody"}`, "errors/email~email address"},
		{"supplier/create", `{"supplier_id":"12"}`, "errors/supplier_id~UUID"},
		{"supplier/create", `{"supplier_name":"a\u0000b"}`, "errors/supplier_name~NUL"},
		{"supplier/create", `{"supplier_name":"` + "\xff" + `"}`, "errors/supplier_name~UTF-8"},
		{"supplier/create", `{"supplier_code":"` + strings.Repeat("é", 51) + `"}`, "errors/supplier_code~at most 50 characters"},
		{"supplier/create", `{"created_by":""}`, "errors/created_by~blank"},
		{"item-product/create", product + `"colour":"red"}`, "errors~colour"},
		{"item-product/create", product + `"tenant_id":"other"}`, "errors~tenant_id"},
		{"item-product/create", product + `"uom":"PCS"}`, "errors/uom~unit_of_measure"},
		{"item-product/create", product + `"uom":""}`, "errors/uom~unit_of_measure"},
		{"item-product/create", product + `"stock":-1}`, "errors/stock~negative"},
		{"item-product/create", product + `"stock":"NaN"}`, "errors/stock~number"},
		{"item-product/create", product + `"selling_price":0.00001}`, "errors/selling_price~4 after"},
		{"stock-inbound/create", `{"inbound_number":"I","inbound_date":"2026-02-30"}`, "errors/inbound_date~date"},
		{"stock-inbound/create", `{"inbound_number":"I","inbound_date":"0000-01-01"}`, "errors/inbound_date~date"},
		{"stock-inbound/create", `{"inbound_number":"I","supplier_id":""}`, "errors/supplier_id~blank"},
		{"stock-inbound/create", `{"inbound_number":"I","total_amount":1}`, "errors~total_amount"},
		{"stock-inbound/create-composite", receiptOf("I", strings.Repeat("{},", maxLines)+"{}"), "errors~at most 1000"},
		{"stock-inbound/create-composite", receiptOf("I", "null"), "errors~must not be null"},
	} {
		r.post(c.path, c.body).is(400, "success=false", c.fact)
	}
	r.post("supplier/create", `{"address":"`+strings.Repeat("x", maxBodyBytes)+`"}`).is(413)
	r.post("supplier/create", `{"supplier_code":"S","supplier_name":"S"}`, "X-User-Id: \xff").is(400, "errors~X-User-Id")
	r.post("supplier/adjust", `{}`).is(404, "success=false")
	r.do("GET", "supplier/create", ``).is(405).hasHeader("Allow", "POST")
}

func TestNoValueAnywhereIsAServerError(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addProduct(idA, 1)
	const item = `{"item_product_id":"` + idA + `","line_number":1,"qty_received":1,"uom":"kg","unit_price":1}`
	const view = `"where":[{"key":"total_items","value":1},{"key":"inbound_date","value":"2026-01-01"},{"key":"total_qty","value":1}],
		"select":["notes"],"sort_columns":[{"column":"notes","direction":"ASC"}]`
	awkward := []string{
		`null`, `""`, `"\u0000"`, `"\ud800"`, `"'\"\\$1%s"`, `-1`, `2147483647`, `99999999999999999999`, `1e999999`, `true`, `[]`, `[null]`, `{}`,
		`"` + strings.Repeat("é", 5000) + `"`,
	}
	token := regexp.MustCompile(`"[^"]*":?|\d+`)
	for path, body := range map[string]string{
		"item-product/update":            `{"item_product_id":"` + idA + `","sku":"s","uom":"kg","stock":1,"updated_by":"u"}`,
		"item-product/adjust":            `{"item_product_id":"` + idA + `","adjustments":[{"field":"stock","value":1}],"reason":"r","updated_by":"u"}`,
		"stock-inbound/create-composite": `{"stock_inbound":{"inbound_number":"I","inbound_date":"2026-01-01","stock_inbound_item":[` + item + `]}}`,
		"stock-inbound/read":             `{"page":1,"per_page":1,"search_value":"a","search_by":"notes",` + view + `}`,
		"stock-inbound/datatables":       `{"draw":1,"start":0,"length":1,"search":{"value":"a"}}`,
		"supplier/delete":                `{"where":{"logic":"OR","conditions":[{"key":"supplier_id","operator":"=","value":"` + idB + `"}]}}`,
		"lock/acquire":                   locking(`"ttl":1,"owner":"o"`, "a"),
		"lock/release":                   locking(`"lock_token":"t"`, "a"),
	} {
		for _, at := range token.FindAllStringIndex(body, -1) {
			if body[at[1]-1] == ':' {
				continue
			}
			for _, value := range awkward {
				if a := r.post(path, body[:at[0]]+value+body[at[1]:]); a.StatusCode >= 500 {
					t.Errorf("%s\ngave %s", a.asked, a.body)
				}
			}
		}
	}
}

func TestLargestReceipt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addProduct(idA, 0)
	const item = `{"item_product_id":"` + idA + `","qty_received":1,"uom":"kg","unit_price":0.01}`
	body := receiptOf("I", slices.Repeat([]string{item}, maxLines)...)
	first := r.post("stock-inbound/create-composite", body, "Idempotency-Key: k").is(201, "data/total_amount=10", "data/stock_inbound_item/999/line_number=1000")
	r.post("stock-inbound/create-composite", body, "Idempotency-Key: k").replays(first)
	r.post("stock-inbound/update-composite", `{"stock_inbound":{"stock_inbound_id":"`+first.get("data/stock_inbound_id")+`","stock_inbound_item":{"insert":[`+item+`]}}}`).
		is(400, "errors~at most 1000")
}

func TestMigrateIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t)
	if CheckSchema(t.Context(), pool) == nil {
		t.Error("an empty database passed the check")
	}
	var nodes sync.WaitGroup
	for range 4 {
		nodes.Go(func() {
			if err := Migrate(t.Context(), pool); err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	if err := CheckSchema(t.Context(), pool); err != nil {
		t.Error(err)
	}
}
