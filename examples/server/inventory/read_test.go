package inventory

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// withSuppliers has S01 to S12, in the order of their keys. The odd ones are active.
func withSuppliers(t *testing.T) *rig {
	r := newRig(t)
	for i := 1; i <= 12; i++ {
		name := map[int]string{3: "100% Cotton", 7: "Cotton_Mill"}[i] + " Ltd"
		r.post("supplier/create", fmt.Sprintf(`{"supplier_id":"%s%02d","supplier_code":"S%02[2]d","supplier_name":%q,"is_active":%t}`, idA[:34], i, name, i%2 == 1)).is(201)
	}
	return r
}

func TestRead(t *testing.T) {
	t.Parallel()
	r := withSuppliers(t)
	for body, facts := range map[string][]string{
		``:                        {"success=true", "count=12", "data/0/supplier_code=S01", "pagination=absent", "timestamp=absent"},
		`{"limit":2}`:             {"count=2"},
		`{"page":1}`:              {"count=10", "pagination/has_next=true", "pagination/has_previous=false"},
		`{"page":2147483647}`:     {"data=[]"},
		`{"page":2,"per_page":6}`: {`pagination={"current_page":2,"has_next":false,"has_previous":true,"per_page":6,"total_pages":2,"total_records":12}`},
		`{"search_value":"cOTTON","select":["supplier_code"]}`:                         {`data=[{"supplier_code":"S03"},{"supplier_code":"S07"}]`},
		`{"search_value":"%"}`:                                                         {"count=1"},
		`{"search_value":"cotton","search_by":"supplier_code"}`:                        {"count=0"},
		`{"page":1,"where":[{"key":"is_active","value":true}]}`:                        {"pagination/total_records=6"},
		`{"where":[{"key":"email","value":null},{"key":"is_active","value":"false"}]}`: {"count=6"},
		`{"where":[{"key":"supplier_code","value":"x' OR ''='"}]}`:                     {"count=0"},
		`{"where":{"logic":"OR","conditions":[{"key":"supplier_code","operator":"=","value":"S02"},{"key":"is_active","value":true}]}}`: {"count=7"},
		`{"sort_columns":[{"column":"nope"},{"column":"is_active"},{"column":"supplier_code","direction":"desc"}]}`:                     {"data/0/supplier_code=S12"},
	} {
		r.post("supplier/read", body, "Idempotency-Key: ").is(200, facts...)
	}
	for body, fact := range map[string]string{
		`{"page":0}`:                                                   "errors/page~at least 1",
		`{"per_page":101}`:                                             "message=Validation failed",
		`{"search_by":"nope"}`:                                         "errors~search_by",
		`{"serch_value":"a"}`:                                          "errors~serch_value",
		`{"select":["tenant_id"]}`:                                     "error=Invalid select fields",
		`{"where":"1=1"}`:                                              "error=Invalid where format",
		`{"where":[{"key":"email"}]}`:                                  "error=Invalid where format",
		`{"where":[{"key":"1=1 OR email","value":1}]}`:                 "error=Invalid where field",
		`{"where":[{"key":"email","operator":"<>","value":1}]}`:        "error=Invalid where format",
		`{"where":[{"key":"is_active","value":"maybe"}]}`:              "errors/where~maybe",
		`{"where":[{"key":"created_at","value":12}]}`:                  "errors~where",
		`{"where":[{"key":"email","value":"\u0000"}]}`:                 "errors~where",
		`{"where":[{"key":"supplier_id","value":"-"}]}`:                "errors/where~UUID",
		`{"sort_columns":[{"column":"email","direction":"; SELECT"}]}`: "errors~sort_columns",
	} {
		r.post("supplier/read", body).is(400, fact)
	}
}

func TestSearchIgnoresCaseBeyondASCII(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.post("supplier/create", `{"supplier_code":"S","supplier_name":"École [Москва] a\\b ^-]"}`).is(201)
	for term, count := range map[string]int{"éCOLE": 1, "[мОСКВА]": 1, `A\B`: 1, "^-]": 1, ".": 0, "ecole": 0, "***=": 0} {
		r.post("supplier/read", fmt.Sprintf(`{"search_value":%q}`, term)).is(200, fmt.Sprint("count=", count))
	}
}

func TestFirstAndDatatables(t *testing.T) {
	t.Parallel()
	r := withSuppliers(t)
	r.post("supplier/first", `{"where":[{"key":"is_active","value":false}],"select":["supplier_code"]}`).is(200, "count=1", `data=[{"supplier_code":"S02"}]`)
	r.post("supplier/first", `{"where":{"key":"supplier_code","value":"none"}}`).is(200, "count=0", "data=[]")
	r.post("supplier/first", `{}`).is(400, "error=Missing required field")
	r.post("supplier/first", `{"where":[]}`).is(400, "error=Invalid where format")

	r.post("supplier/datatables", `{}`).is(200, "draw=1", "recordsFiltered=12", "data/9/rownumerator=10", "data/10=absent", "success=absent")
	r.post("supplier/datatables", `{"draw":4,"start":1,"length":5000,"search":{"value":"cotton"},"searchBy":"all"}`).
		is(200, "draw=4", "recordsTotal=12", "recordsFiltered=2", "data/0/supplier_code=S07", "data/0/rownumerator=2")
	r.post("supplier/datatables", `{"start":-1}`).is(400, "error=Bad Request", "errors~start")
	r.post("supplier/datatables", `{"where":[{"key":"nope","value":1}]}`).is(400, "error=Bad Request", "message~nope")
}

func TestLookup(t *testing.T) {
	t.Parallel()
	r := withSuppliers(t)
	const dynamic, static = "X-Request-Mode: dynamic", "X-Request-Mode: static"
	r.do(http.MethodGet, "supplier/lookup?search=MILL", "", dynamic).
		is(200, "count=1", "search=MILL", `data=[{"id":"`+idA[:34]+`07","text":"S07 - Cotton_Mill Ltd"}]`)
	r.do(http.MethodGet, "supplier/lookup", "", static).is(400, "error=Invalid Request Mode")
	for _, search := range []string{strings.Repeat("x", 101), "%00", "%ff"} {
		r.do(http.MethodGet, "supplier/lookup?search="+search, "", dynamic).is(400, "error=Invalid search parameter")
	}
	r.post("supplier/lookup", `{"selected_tag":"`+idA[:34]+`02"}`, static).
		is(200, "count=12", "selectedTag="+idA[:34]+"02", "data/0/selected=absent", `data/1~"selected":"true"`, "query=absent")
	r.post("supplier/lookup", `{"where":[{"key":"is_active","value":false}],"select":["supplier_code"]}`, static).
		is(200, "count=6", "data/0/supplier_code=S02", "data/0/text~S02", `query/select=["supplier_code"]`)
	r.post("supplier/lookup", `{}`).is(400, "error=Invalid Request Mode")
	r.post("supplier/lookup", `{"tag":1}`, static).is(400, "error=Invalid Payload")

	must(r.Pool.Exec(t.Context(), `INSERT INTO mini_inventory.stock_inbound (tenant_id, stock_inbound_id, inbound_number, created_by)
		SELECT 'default', gen_random_uuid(), n, '' FROM generate_series(0, 5000) n`))(t)
	r.post("stock-inbound/lookup", ``, static).is(200, "count=5000", "truncated=true")
	r.post("stock-inbound/read", `{"limit":9000,"select":["status"]}`).is(200, "count=5000")
}
