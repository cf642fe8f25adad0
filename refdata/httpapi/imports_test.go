package httpapi

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const imports = units + "/imports"

func TestADryRunListsItsFaultsByRow(t *testing.T) {
	c := withUnits(t)
	c.post(imports, entries(entry("A", "A"), entry("B", " "), entry("C", "C", `"parent":"none"`))).invalid("row 2").
		has("error.faults.*.row", "2,3", "error.faultCount", "2")
	c.post(imports, entries(entry("A", "A"), entry("B", "B", `"validFrom":"2026-02-30"`))).invalid("validFrom").
		has("error.faults.*.row", "2", "error.faults.*.field", "validFrom")
	c.upload(imports, "file", "code,label,valid_from\nA,A,\nB,B,soon\n").invalid().has("error.faults.*.row", "3", "error.faults.*.field", "valid_from")
	c.post(imports, `{}`).invalid("codes")
	c.get(imports).has("data.imports", "[]")
}

func TestAnImportLeavesManualCodesAlone(t *testing.T) {
	c := withUnits(t)
	c.createCode("unit", "KG", "Manual")
	dryRun := c.post(imports, entries(entry("KG", "Imported"), entry("G", "Gram"))).has("data.diff.conflicts.*", "KG", "data.diff.toCreate.*", "G")
	path, commit := prepared("unit", dryRun)
	c.post(path+"/rollback", "").refused(409, "INVALID_STATUS")
	c.post(path+"/commit", `{"checksum":"0"}`).refused(409, "CHECKSUM_MISMATCH")
	c.post(path+"/commit", commit).ok().has("data.import.status", "committed")
	c.post(path+"/commit", commit).refused(409, "INVALID_STATUS")
	c.get(resolved).has("data.codes.*.label", "Gram,Manual")
	c.createSet("second")
	c.get(strings.Replace(path, "unit", "second", 1)).notFound()
}

func TestImportsSeeEveryTenantsReferences(t *testing.T) {
	c := withUnits(t)
	path := c.load("unit", entry("KG", "Kilogram"))
	replacing := entries(entry("KG", "New", `"replace":true`))
	early, commit := prepared("unit", c.post(imports, replacing))
	c.as("globex/editor").override("unit", "KG", "Kilo")
	c.post(path+"/rollback", "").refused(409, "REFERENCED_SINCE_IMPORT", "KG")
	c.post(early+"/commit", commit).refused(409, "DESTRUCTIVE_REPLACE_BLOCKED")
	c.post(imports, replacing).ok().has("data.import.status", "rejected", "data.diff.blockedReplacements.*", "KG")
}

func TestACommitAppliesOnlyWhatWasReviewed(t *testing.T) {
	c := withUnits(t)
	stale, commit := prepared("unit", c.post(imports, entries(entry("A", "A"))))
	var many []string
	for i := range 10 {
		many = append(many, entry(fmt.Sprint(i), "Label"))
	}
	c.load("unit", many...)
	c.post(stale+"/commit", commit).refused(409, "IMPORT_STALE")
	c.get(stale).has("data.import.status", "validated")

	cut, commit := prepared("unit", c.post(imports, entries(many[0], entry("1", "Renamed"))))
	c.get(cut+"/changes?kind=updated").has("data.changes.*.before.labels.0.label", "Label", "data.changes.*.after.labels.0.label", "Renamed")
	if got := strings.Join(c.walk(cut+"/changes?kind=deprecated&limit=5", "data.changes.*.code"), " "); got != "2,3,4,5,6 7,8,9" {
		t.Errorf("deprecations: %s", got)
	}
	c.post(cut+"/commit", commit).refused(409, "MASS_DEPRECATION")
	c.post(cut+"/commit", `{"allowMassDeprecation":true,`+commit[1:]).ok()
	c.get(resolved).has("data.codes.*.code", "0,1")
}

func TestRollbackRestoresLabelsAndMindsLaterChanges(t *testing.T) {
	c := withUnits(t)
	first := c.load("unit", entry("KG", "Kilogramme"))
	second := c.load("unit", entry("KG", "Kilogram"))
	c.post(first+"/rollback", "").refused(409, "CHANGED_SINCE_IMPORT", "KG")
	c.post(second+"/rollback", "").ok().has("data.import.status", "rolled_back")
	c.get(resolveKG).has("data.code.label", "Kilogramme")
	c.patch(units+"/codes/KG", `{"sortOrder":3}`).ok()
	c.post(first+"/rollback", "").refused(409, "CHANGED_SINCE_IMPORT", "KG")
}

func TestAnUploadTakesItsPartsInAnyOrder(t *testing.T) {
	c := withUnits(t)
	const file, mapping = "Kode;Nama\r\n01;Satu\r\n", `{"code":"Kode","label":{"en":"Nama"}}`
	first := c.key("k").upload(imports, "file", file, "mapping", mapping).ok().has("data.diff.toCreate.*", "01", "data.import.file.name", "list.csv")
	c.key("k").upload(imports, "mapping", mapping, "file", file).has("data", first.at("data")).hasHeader("Idempotent-Replayed", "true")
	c.key("k").upload(imports, "mapping", mapping, "file", file+"02;Dua\r\n").refused(422, "IDEMPOTENCY_CONFLICT")
	c.upload(imports, "mapping", mapping, "sourceProvenance", "BPS", "file", file).
		has("data.import.checksum", first.at("data.import.checksum"), "data.import.sourceProvenance", "BPS")
	c.upload(imports, "file", file).ok().has("data.import.file.mapping.code", "Kode")
	if left := must(os.ReadDir(c.handler.config.TempDir))(t); len(left) > 0 {
		t.Errorf("left on disk: %v", left)
	}
}

func TestAnUploadIsAccountedForAndARefusalHasItsFix(t *testing.T) {
	c := withUnits(t)
	const file = "01,Satu\n02,Dua\n\nTotal,2\n"
	c.upload(imports, "file", file).refused(400, "VALIDATION_ERROR").has("error.faults.*.fix.headerRow", "0", "error.faults.*.fix.code", "#1")
	c.upload(imports, "file", file, "mapping", `{"code":"#1","label":{"en":"#2"},"headerRow":0}`).ok().
		has("data.import.file.account.rows", "4", "data.import.file.account.codes", "2", "data.import.file.account.others.*.fate", "blank,skipped")
}

func TestABadUploadNamesItsCause(t *testing.T) {
	c := withUnits(t)
	const file = "code,label\nA,A\n"
	before := c.state()
	c.upload(imports, "mapping", "{}").invalid("file: is required")
	c.upload(imports, "file", file, "file", file).invalid("file: is given more than once")
	c.upload(imports, "file", file, "colour", "red").invalid("colour")
	c.upload(imports, "file", file, "mapping", `{"colour":1}`).invalid("colour")
	c.upload(imports, "file", file, "mapping", `{"code":"id"}`).invalid(`"label"`)
	c.upload(imports, "file", file, "mapping", strings.Repeat(" ", smallBody+1)).invalid("mapping")
	c.upload(imports, "file", strings.Repeat("a,", 20_000)+"\n").refused(413, "PAYLOAD_TOO_LARGE")
	for _, text := range []string{"", "\x00", "\xff\xfe\xfd", "PK\x03\x04", "code,label\nA,\x00\n", "code,label\nA,\xff\n", "code,la\x00bel\nA,A\n"} {
		c.upload(imports, "file", text).invalid()
	}
	for _, text := range []string{"\x00", "\xff", `{"code":"\u0000"}`, strings.Repeat("x", 100_000)} {
		c.upload(imports, "file", file, "mapping", text).invalid()
	}
	c.upload(imports, "file", file, "sourceProvenance", "\xff\x00").invalid("sourceProvenance")
	c.with("Content-Type", "multipart/form-data").post(imports, file).invalid("multipart")
	form := c.with("Content-Type", "multipart/form-data; boundary=b")
	form.post(imports, "--b\r\nContent-Disposition: form-data; name=file\r\n\r\n"+file).invalid("multipart")
	c.upload("/value-sets/none/imports", "file", file).notFound()
	if c.state() != before {
		t.Error("a bad upload wrote")
	}
	form.post(imports, "--b\r\nContent-Disposition: form-data; name=file; filename*=UTF-8''a%00%ff.csv\r\n\r\n"+file+"\r\n--b--\r\n").ok()
}

func TestALargeDryRunIsReplayed(t *testing.T) {
	c := withUnits(t).key("k")
	file := []byte("code,label\n")
	for i := range 10_000 {
		file = fmt.Appendf(file, "%0250d,Label\n", i)
	}
	first := c.upload(imports, "file", string(file)).ok().has("data.diff.toCreate.#", "10000")
	c.upload(imports, "file", string(file)).has("data", first.at("data")).hasHeader("Idempotent-Replayed", "true")
}

func TestAnExportImportsWithoutChange(t *testing.T) {
	c := withUnits(t)
	c.load("unit", entry("NA", "=1+1", `"metadata":{"n":1}`), entry("01", "One", `"parent":"NA"`))
	c.override("unit", "01", "Acme's own")
	for _, format := range []string{"csv", "xlsx", "json"} {
		file := c.get(units+"/export?format="+format).ok().hasHeader("Content-Disposition", "attachment; filename=unit."+format)
		c.upload(imports, "file", file.Body.String()).ok().has("data.diff.unchanged", "2")
	}
	for who, want := range map[string]bool{"acme/reader": true, "globex/reader": false} {
		if file := c.as(who).get(units + "/export?view=tenant").ok().Body.String(); strings.Contains(file, "Acme's own") != want {
			t.Errorf("the view of %s: %s", who, file)
		}
	}
	c.get(units+"/export?format=pdf&view=all").invalid("format", "view")
}

func TestAReleaseKeepsEditsAndTakesItsOptions(t *testing.T) {
	c := withUnits(t)
	c.load("unit", entry("G", "Gram"), entry("KG", "Kilogram"))
	c.post(units+"/codes/KG/changes", `{"from":"2990-07-01","labels":[{"locale":"en","label":"Kilo"}]}`).ok().
		has("data.code.validFrom", "2990-07-01T00:00:00.000Z", "data.code.provenance", "import")
	c.post(units+"/codes/KG/changes", `{"from":"2991","validTo":"2992"}`).invalid("gap")
	c.post(imports, entries(entry("G", "Gram"), entry("KG", "Kilogram"))).ok().
		has("data.diff.kept.*.stored", "Kilo", "data.diff.keptCount", "1", "data.import.checkedBy", "steward")
	c.post(imports, entries(entry("G", "Gram"), entry("KG", "kg"))).ok().has("data.diff.overwritten.*.file", "kg")
	c.upload(imports, "file", "code,label\nKG,kg\n", "mapping", `{"partial":true,"effective":"2030"}`).invalid("stored change to KG")

	c.do("DELETE", units+"/codes/KG/changes?from=soon", "").invalid("from")
	c.do("DELETE", units+"/codes/KG/changes?from=2990-07-01", "").ok().has("data.code.validTo", "null")
	path, commit := prepared("unit", c.upload(imports, "file", "code,label\nKG,kg\n", "mapping", `{"partial":true,"effective":"2030"}`))
	c.post(path+"/commit", commit).ok().has("data.import.effective", "2030", "data.import.committedBy", "steward")
	c.get(resolved).has("data.codes.*.label", "Gram,Kilogram")
	c.get(resolved+"&asOf=2030").has("data.codes.*.label", "Gram,kg")
	c.get("/audit?valueSet=unit").has("data.records.0.attributes.changeFrom", "2030")
}
