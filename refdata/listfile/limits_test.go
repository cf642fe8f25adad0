package listfile_test

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

// watched counts the bytes read, and fails with err from failAt on.
type watched struct {
	io.ReaderAt
	read   int
	failAt int64
	err    error
}

func (w *watched) ReadAt(p []byte, offset int64) (int, error) {
	if w.err != nil && offset >= w.failAt {
		return 0, w.err
	}
	w.read += len(p)
	return w.ReaderAt.ReadAt(p, offset)
}

func TestPastALimit(t *testing.T) {
	var bomb strings.Builder
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: firstSheet, Method: zip.Deflate, UncompressedSize64: refdata.MaxImportBytes + 1})
	check(t, cmp.Or(err, archive.Close()))
	workbook := book(t, [][]any{{"code", "name"}}, nil)

	for name, file := range map[string]listfile.File{
		"bytes":          {Size: refdata.MaxImportBytes + 1},
		"unzipped bytes": fileOf(bomb.String()),
		"rows":           fileOf("code,name\n" + strings.Repeat("A\n", refdata.MaxImportEntries+1)),
		"columns":        fileOf(strings.Repeat("a,", 20_000)),
		"XML depth":      fileOf(withPart(t, workbook, firstSheet, headed+strings.Repeat("<a>", 1000))),
		"exported codes": fileOf(`{"export":true,"codes":[` + strings.Repeat("{},", refdata.MaxImportEntries) + "{}]}"),
		"concepts":       fileOf(`{"resourceType":"CodeSystem","concept":[` + strings.Repeat("{},", refdata.MaxImportEntries) + "{}]}"),
	} {
		_, err := listfile.Read(t.Context(), file, listfile.Options{})
		if _, refusal := errors.AsType[*refdata.Error](err); !refusal || !errors.Is(err, listfile.ErrTooLarge) || !errors.Is(err, refdata.ErrInvalid) {
			t.Errorf("%s: got %v, want a refusal that is ErrTooLarge", name, err)
		}
	}
}

func TestALongKeyIsNotRepeatedForEachOfItsMembers(t *testing.T) {
	var members []string
	for i := range 1000 {
		members = append(members, fmt.Sprintf(`"%d":0`, i))
	}
	file := fileOf(`[{"code":"A","name":"x","` + strings.Repeat("k", 100_000) + `":{` + strings.Join(members, ",") + `}}]`)
	start, err := listfile.Preview(t.Context(), file, listfile.Options{})
	check(t, err)
	if size := len(strings.Join(start.Columns, "")); int64(size) > file.Size {
		t.Errorf("a file of %d bytes has %d bytes of column names", file.Size, size)
	}
}

func TestAFailedReadIsNotBlamedOnTheFile(t *testing.T) {
	file := fileOf(manyRows(20_000))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := listfile.Read(ctx, file, listfile.Options{Progress: func(_, _ int64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	for _, broken := range []error{errors.New("the disk failed"), io.ErrUnexpectedEOF} {
		failing := listfile.File{Data: &watched{ReaderAt: file.Data, failAt: file.Size / 2, err: broken}, Size: file.Size}
		if _, err := listfile.Read(t.Context(), failing, listfile.Options{}); !errors.Is(err, broken) || errors.Is(err, refdata.ErrInvalid) {
			t.Errorf("got %v, want %v", err, broken)
		}
	}
}

func TestPreviewOfJSONHasTheColumnsOfEveryRecord(t *testing.T) {
	file := fileOf("[" + strings.Repeat(`{},{"code":"A","name":"a"},`, 100) + `{"code":"B","name_fr":"b"}]`)
	start, err := listfile.Preview(t.Context(), file, listfile.Options{})
	check(t, err)
	if len(start.Rows) != 10 || start.Rows[9][0] != "A" || start.Mapping.Label["fr"] != "name_fr" {
		t.Errorf("got %+v", start)
	}
}

func TestPreviewReadsOnlyTheStart(t *testing.T) {
	codes := make([]refdata.Code, 60_000)
	for i := range codes {
		codes[i].Code = fmt.Sprintf("%x", sha256.Sum256([]byte(strconv.Itoa(i))))
		codes[i].Labels = []refdata.Label{{Locale: "en", Label: "x"}}
	}
	for _, format := range []listfile.Format{listfile.CSV, listfile.XLSX} {
		file := fileOf(export(t, format, codes))
		data := &watched{ReaderAt: file.Data}
		file.Data = data
		start, err := listfile.Preview(t.Context(), file, listfile.Options{})
		check(t, err)
		if start.Format != format || len(start.Rows) != 10 || start.Rows[9][0] != codes[9].Code || start.Mapping.Label["en"] != "label_en" {
			t.Errorf("%s: got %+v", format, start)
		}
		if int64(data.read) > file.Size/10 {
			t.Errorf("%s: read %d bytes of %d", format, data.read, file.Size)
		}
	}
}
