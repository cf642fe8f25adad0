package refdata_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
)

// The grants and the join are those of the manual.
func TestDocumentedJoinGivesTheResolversLabels(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../docs/lookups.md"))(t)), -1)
	role := "reports_" + uuid.NewString()[:8] // roles belong to the whole cluster
	grants := strings.ReplaceAll(blocks[0][1], "acuan_reports", role)
	enter, join, _ := strings.Cut(strings.ReplaceAll(blocks[1][1], "'unit'", "'"+set+"'"), "\n")

	f.load(entry("KG", `Kilo "gram" \ é`), entry("G", "Gram"), entry("T", "Tonne"), entry("OZ", "Ounce"), entry("LB", "Pound"),
		dated("L", "Liter", "", "2020"), dated("L", "Litre", "2021", ""))
	f.override(acme, f.get("L"), "Our litre")
	f.override(globex, f.get("KG"), "Their kilo")
	f.extend(acme, "BOX", "Box", "")
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: f.get("G").ID, Code: "G", Metadata: `{"a":1}`}))(t)
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: f.get("T").ID, Code: "T", Labels: en("Ton"), ValidFrom: date("2022")}))(t)
	must(f.DeprecateTenantCode(ctx, acme, f.override(acme, f.get("OZ"), "Withdrawn").ID, "mistake"))(t)
	must(f.DeprecateCode(ctx, steward, ref("LB"), refdata.Deprecation{Reason: "metric"}))(t)

	var items []refdata.Item
	f.exec(`CREATE TABLE invoice_lines (id integer, unit text, issued_at timestamptz)`)
	for _, code := range []string{"KG", "G", "T", "OZ", "LB", "L", "BOX", "nothing"} {
		for _, day := range []string{"2020-12-31", "2021-01-01", "2022-01-01", "2990-01-01"} {
			f.exec(`INSERT INTO invoice_lines VALUES ($1, $2, $3::text::timestamptz)`, len(items), code, day+" 00:00Z")
			items = append(items, refdata.Item{ValueSet: set, Code: code, Options: on(day)})
		}
	}
	admin := pgtest.Super(t, f.pool)
	must(admin.Exec(ctx, "CREATE ROLE "+role))(t)
	f.exec("GRANT SELECT ON invoice_lines TO " + role + ";" + grants)

	for _, tenant := range []string{"acme", "globex", ""} {
		if tenant == "globex" { // row-level security does not bind this owner
			must(admin.Exec(ctx, "ALTER VIEW acuan.tenant_code_labels OWNER TO CURRENT_USER"))(t)
		}
		tx := must(admin.Begin(ctx))(t)
		must(tx.Exec(ctx, "SET LOCAL ROLE "+role+";"+strings.ReplaceAll(enter, "acme", tenant)))(t)
		type line struct {
			ID    int
			Label *string
		}
		lines := must(pgx.CollectRows(must(tx.Query(ctx, join))(t), pgx.RowToStructByPos[line]))(t)
		_, err := tx.Exec(ctx, "SELECT FROM acuan.tenant_codes")
		equal(t, tx.Rollback(ctx), nil)
		if err == nil || len(lines) != len(items) {
			t.Fatalf("%d rows for %d lines; reading a table gave %v", len(lines), len(items), err)
		}
		for i, want := range must(f.ResolveAll(ctx, tenant, items))(t) {
			got := lines[i].Label
			if (got == nil) != (want.Code == nil) || got != nil && *got != want.Code.Label {
				t.Errorf("%s on %s for %q: the join gives %v, and the Resolver %+v", items[i].Code, items[i].AsOf, tenant, got, want.Code)
			}
		}
	}
}
