package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

func TestTheAuditOfASelectionAndOfALongText(t *testing.T) {
	s := newSite(t)
	middle := strings.Repeat("and so on ", 100)
	list := "code,name,description\nc000,First,It begins " + middle + "and ends today\n"
	for i := 1; i < 120; i++ {
		list += fmt.Sprintf("c%03d,Code %[1]d,\n", i)
	}
	s.load("many", "many.csv", list)
	b := s.signedIn(access.Steward)
	b.openPage("/tenant-codes/selection?valueSet=many")
	b.press("Show more")
	b.click(`[data-selects][value="c119"]`)
	b.follow("Save selection")
	b.follow("Choose the selection")
	b.fill("codes", "c119, c001, c002")
	b.follow("Save selection")
	b.follow("Choose the selection")
	b.follow("Use all codes")

	b.openPage("/codes/view?valueSet=many&code=c000")
	b.follow("Edit")
	b.fill("descriptions.en", "It begins "+middle+"and ends tomorrow")
	b.follow("Save")
	b.follow("Audit")
	b.sees("all codes → only c119", "only c119 → only c001, c002, c119", "only c001, c002, c119 → all codes")
	b.sees("and ends today → …", "and ends tomorrow")
	b.look("audit-long")
}

func TestStatesAndCountsThroughDeprecation(t *testing.T) {
	b, _ := stewardOfGoods(t)
	b.sees("Codes 12") // one of them has two periods
	b.openPage("/codes/view?valueSet=goods&code=10.1.2")
	b.follow("Add a period")
	b.fill("validTo", "2019")
	b.follow("Create period")
	b.sees("2018-01-01 to 2023-12-31")
	b.until(`document.activeElement.name == "validFrom"`)
	b.look("period-overlaps")
	b.follow("Cancel")
	for _, reach := range []string{"Only this earlier period", "It can no longer be chosen"} {
		b.follow("Deprecate")
		b.sees(reach)
		b.fill("reason", "No longer traded")
		b.follow("Deprecate code")
	}
	b.sees("10.1.2 Roasted coffee deprecated")
	b.loses("in force")
	b.follow("Restore")
	b.look("code-restore")

	b.openPage("/codes?valueSet=goods")
	b.follow("Deprecate")
	b.fill("reason", "Replaced")
	b.look("set-deprecate")
	b.follow("Deprecate value set")
	b.sees("its codes do not resolve")
	b.look("codes-of-deprecated-set")
	b.follow("20")
	b.sees("set deprecated")
	b.loses("in force")
	b.follow("Tenant view")
	b.look("tenant-of-deprecated-set")
	b.follow("Restore it")
	b.look("set-restore")
	b.follow("Restore value set")
	b.sees("Restored.")
}

func TestAFormThatSavesNothingSaysSo(t *testing.T) {
	b, _ := stewardOfGoods(t)
	deprecate := func(code string) {
		ref := refdata.CodeRef{ValueSet: "goods", Code: code}
		must(b.Service().DeprecateCode(t.Context(), omar, ref, refdata.Deprecation{Reason: "unused"}))(t)
	}
	b.follow("New code")
	b.fill("code", "60", "labels.en", "Toys", "parent", "60")
	b.follow("Create code")
	b.sees("A code cannot be its own parent.")
	b.look("code-new")
	b.follow("Cancel")

	deprecate("40")
	b.follow("30")
	b.follow("Deprecate")
	b.fill("reason", "Merged", "successor", "40")
	b.follow("Deprecate code")
	b.sees("“40” is deprecated itself")
	deprecate("30")
	b.fill("successor", "20")
	b.follow("Deprecate code")
	b.sees("Nothing was saved. This code has been deprecated already.")
	b.look("form-blocked")
}

// admitConnections opens or closes the site's database, and drops the connections that its pool has.
func (s site) admitConnections(admit bool) {
	settings := s.pool.Config().ConnConfig
	super := must(pgx.ParseConfig(pgtest.SuperURL(s.pool)))(s.t)
	super.Database = "postgres"
	conn := must(pgx.ConnectConfig(s.t.Context(), super))(s.t)
	defer conn.Close(s.t.Context())
	must(conn.Exec(s.t.Context(), fmt.Sprintf(`ALTER DATABASE %s ALLOW_CONNECTIONS %t`, pgx.Identifier{settings.Database}.Sanitize(), admit)))(s.t)
	s.pool.Reset()
}

// recoverDatabase waits until the server has found its database again.
func (b tab) recoverDatabase() {
	b.admitConnections(true)
	b.until(`((request) => {
		request.open("GET", "/admin/reference-data/codes?valueSet=goods", false);
		request.send();
		return request.status == 200;
	})(new XMLHttpRequest())`)
}

func TestADatabaseThatRefusesConnectionsLosesNoWords(t *testing.T) {
	b, _ := stewardOfGoods(t)
	const apology = "The database is not answering just now."
	b.admitConnections(false)
	b.fill("q", "batik")
	b.sees(apology)
	b.look("unavailable-search")

	b.recoverDatabase()
	b.openPage("/codes/new?valueSet=goods")
	b.fill("code", "60", "labels.en", "Toys and games")
	b.admitConnections(false)
	b.follow("Create code")
	b.sees("Not available just now", apology)
	if status := evaluate[int](b, `performance.getEntriesByType("navigation")[0].responseStatus`); status != 503 {
		t.Errorf("the page has the status %d, want 503", status)
	}
	b.look("unavailable")

	b.recoverDatabase()
	b.follow("Try again")
	b.holds("labels.en", "Toys and games")
	b.follow("Create code")
	b.sees("Created.")
}
