package admin_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/acuan/acuan/refdata"
)

// list is a file of the codes c000, c001 and so on.
func list(header string, size int) string {
	var file strings.Builder
	file.WriteString(header + "\n")
	for i := range size {
		fmt.Fprintf(&file, "c%03d,Code %d\n", i, i)
	}
	return file.String()
}

func TestImportReviewCommitAndRollback(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	file := list("kode,nama", 3) + "kg,Kilo\n,no code\n"
	preview := steward.upload("/imports/preview", file, nil).says("kode nama 2 c000 Code 0", "Choose them here")
	steward.upload("/imports/check", file, preview.fields()).is(http.StatusBadRequest).says("Choose the column that holds the codes")

	review := steward.check(file, "code", "kode", "label", "nama").says("3 created", "Left alone: 1 code", "1 skipped", "affects every tenant")
	equal(t, "a code before the commit", s.seenBy("", "c000"), "")
	first := review.submit().follow().says("Committed.")
	review.submit().follow().says("Committed.")
	equal(t, "a code after the commit", s.seenBy("", "c000"), "Code 0")

	file = "kode,nama\nc000,Renamed\nc001,Code 1\nc009,New\n"
	steward.upload("/imports/preview", file, nil).says("columns of the last import")
	review = steward.check(file).says("1 created 1 updated 1 deprecated 1 unchanged", "Code 0 → Renamed")
	review.click("1 deprecated").says("c002 Code 2")
	second := review.submit().follow()

	first.click("Roll back").submit().is(http.StatusConflict).says("c000").lacks("Someone else")
	second.click("Roll back").submit().follow().says("Rolled back.").lacks("Roll back")
	equal(t, "a code after the rollback", s.seenBy("", "c000"), "Code 0")
	steward.open(inUnits("/imports")).says("rolled back", "committed")
	steward.open(inUnits("/codes/view", "code", "c000")).says("Import rolled back Label (en) Renamed → Code 0", "Import committed Label (en) Code 0")
	steward.check(list("kode,nama", 3)).says("nothing to commit")
}

func TestMassDeprecationNeedsConsent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check(list("code,name", 20)).lacks("cut off").submit().follow()
	review := steward.check(list("code,name", 2)).says("I do mean to deprecate 18 codes")
	review = review.submit().is(http.StatusConflict).says("Tick the box")
	equal(t, "a code without consent", s.seenBy("", "c019"), "Code 19")
	review.submit("allowMassDeprecation", "on").follow()
	equal(t, "a code with consent", s.seenBy("", "c019"), "")
}

func TestFaultsAreListedByRowAndColumnsAreKept(t *testing.T) {
	t.Parallel()
	steward := newSite(t).as("acme steward")
	file := "a,b,c\nx,One,2026-01-01\ny,,2026-01-01\nz,Three,soon\n"
	chosen := steward.upload("/imports/preview", file, nil).fields("code", "a", "label", "b", "validFrom", "c", "headerRow", "1")
	refused := steward.upload("/imports/check", file, chosen).is(http.StatusBadRequest).says("2 faults", "3 b", "4 c")
	equal(t, "the column of dates", refused.fields().Get("validFrom"), "c")

	mended := steward.upload("/imports/preview", "a,b,c\nx,One,2026-01-01\n", refused.fields()).is(http.StatusOK)
	equal(t, "the column of dates in the mended file", mended.fields().Get("validFrom"), "c")
	other := steward.upload("/imports/preview", "code,name\nx,One\n", refused.fields()).is(http.StatusOK)
	equal(t, "the column of codes in a file with other headers", other.fields().Get("code"), "code")

	latin := "code,name\ne,Caf\xe9\n"
	unread := steward.upload("/imports/preview", latin, nil).is(http.StatusBadRequest).says("UTF-8", "Text encoding")
	steward.upload("/imports/preview", latin, unread.fields("encoding", "windows-1252", "sameFile", "1")).is(http.StatusOK).says("Café")
}

func TestReviewShowsAChangeAtTheEndOfALongText(t *testing.T) {
	t.Parallel()
	steward := newSite(t).as("acme steward")
	start := "code,name,description\na,A," + strings.Repeat("long ", 500)
	steward.check(start + "before\n").submit().follow()
	steward.check(start+"after\n").says("long before → …", "long after")
}

func TestAnExportComesBackUnchanged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check("code,name,label_ar,description,valid_from,size\na,One,واحد,First,2020-01-01,3\nb,Two,,,,\n", "meta", "size").submit().follow()
	must(s.service.DeprecateCode(s.ctx, someone, ref("b"), refdata.Deprecation{Reason: "unused"}))(t)
	equal(t, "metadata", s.code("a").Metadata, `{"size":"3"}`)
	for _, format := range []string{"CSV", "Excel workbook", "JSON"} {
		export := steward.open(inUnits("/codes")).click(format)
		if disposition := export.Header().Get("Content-Disposition"); !strings.HasPrefix(disposition, "attachment; filename=units.") {
			t.Errorf("%s is sent as %q", format, disposition)
		}
		steward.check(export.html).says("nothing to commit")
	}
}

func TestLargeUploadsLeaveNoFile(t *testing.T) {
	steward := newSite(t).as("acme steward")
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	file := list("code,name", 100_000)
	steward.upload("/imports/preview", file, nil).is(http.StatusOK)
	equal(t, "files left", len(must(os.ReadDir(dir))(t)), 0)

	t.Setenv("TMPDIR", dir+"/missing")
	steward.upload("/imports/preview", file, nil).is(http.StatusInternalServerError)
}

func TestOversizedPostsAreRefusedUnread(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for route, limit := range map[string]string{"/imports/preview": "200 MiB", "/codes/new": "10 MiB"} {
		r := httptest.NewRequest(http.MethodPost, inUnits(route), iotest.ErrReader(io.ErrUnexpectedEOF))
		r.Header = s.as("acme steward").header
		r.ContentLength = 300 << 20
		w := httptest.NewRecorder()
		s.handler.ServeHTTP(w, r)
		page{s.as(""), w, w.Body.String()}.is(http.StatusRequestEntityTooLarge).says(limit)
	}
}

func TestColumnWithALineBreakInItsHeaderCanBeChosen(t *testing.T) {
	t.Parallel()
	newSite(t).as("acme steward").check("code,\"Short\ntitle\"\na,One\n", "label", "Short\r\ntitle").says("1 created", "One")
}

func TestOfTwoDroppedFilesNoneIsTakenForTheList(t *testing.T) {
	t.Parallel()
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	for _, name := range []string{"a-m.csv", "n-z.csv"} {
		must(io.WriteString(must(w.CreateFormFile("file", name))(t), "code,label\nA,a\n"))(t)
	}
	_ = w.Close()
	newSite(t).as("acme steward").with("Content-Type", w.FormDataContentType()).
		send(http.MethodPost, inUnits("/imports/preview"), &body).is(http.StatusBadRequest).says("one file")
}
