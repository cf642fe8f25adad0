package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/refdata/migrations"
)

func init() {
	register("F1", fileFormats)
	register("F2", fileScaling)
}

const (
	listSize = 80_000
	noTarget = 0
)

// generatedCodes are as long as those of a list of villages, and not in order.
func generatedCodes(n int) iter.Seq[refdata.Code] {
	return func(yield func(refdata.Code) bool) {
		for i := range n {
			k := i * 7919 % n
			code := refdata.Code{Period: refdata.Period{
				Code:   fmt.Sprintf("%02d.%02d.%02d.%04d", k/10_000, k/100%100, k%100, 2000+k%37),
				Labels: []refdata.Label{{Locale: "en", Label: fmt.Sprintf("Village %x", k*2654435761%(1<<28))}},
			}}
			if !yield(code) {
				return
			}
		}
	}
}

// fileFormats times each reader and export. A reader stands beside the usual
// library only parsing the same bytes, and an export beside encoding/csv
// writing only code and label.
func fileFormats(b *B) {
	codes := slices.Collect(generatedCodes(listSize))
	var bare [][]string
	for _, c := range codes {
		bare = append(bare, []string{c.Code, c.Labels[0].Label})
	}
	files := map[listfile.Format][]byte{listfile.Genericode: asGenericode(codes), listfile.FHIR: asCodeSystem(codes)}
	for _, format := range []listfile.Format{listfile.CSV, listfile.XLSX, listfile.JSON} {
		var file bytes.Buffer
		b.compareMillis("export 80,000 codes as "+string(format)+", beside encoding/csv", func() error {
			file.Reset()
			return listfile.Write(&file, format, refdata.ValueSet{DefaultLocale: "en"}, slices.Values(codes))
		}, func() error { return csv.NewWriter(new(bytes.Buffer)).WriteAll(bare) })
		files[format] = file.Bytes()
	}
	for _, peer := range []struct {
		format listfile.Format
		name   string
		parse  func(io.Reader) error
	}{
		{listfile.CSV, "encoding/csv", func(r io.Reader) error { _, err := csv.NewReader(r).ReadAll(); return err }},
		{listfile.XLSX, "excelize", parseWorkbook},
		{listfile.JSON, "encoding/json", parseJSON},
		{listfile.FHIR, "encoding/json", parseJSON},
		{listfile.Genericode, "encoding/xml", func(r io.Reader) error { return xml.NewDecoder(r).Decode(&struct{}{}) }},
	} {
		file := files[peer.format]
		b.compareMillis(fmt.Sprintf("read 80,000 codes from %s, beside %s", peer.format, peer.name), func() error {
			input, err := listfile.Read(b.Context(), listfile.File{Data: bytes.NewReader(file), Size: int64(len(file))}, listfile.Options{})
			if err == nil && len(input.Codes) != listSize {
				err = fmt.Errorf("read %d codes from %s", len(input.Codes), peer.format)
			}
			return err
		}, func() error { return peer.parse(bytes.NewReader(file)) })
	}
}

func (b *B) compareMillis(measure string, ours, peer func() error) {
	m := b.Medians(3, func() float64 { return b.Seconds(ours) }, func() float64 { return b.Seconds(peer) })
	b.TimesLess("ms to "+measure, 1000*m[0], 1000*m[1], noTarget)
}

func parseJSON(r io.Reader) error { return json.NewDecoder(r).Decode(new(any)) }

func parseWorkbook(r io.Reader) error {
	book, err := excelize.OpenReader(r)
	if err != nil {
		return err
	}
	_, err = book.GetRows(book.GetSheetName(0))
	return errors.Join(err, book.Close())
}

func asGenericode(codes []refdata.Code) []byte {
	file := []byte(`<?xml version="1.0"?><CodeList><ColumnSet><Column Id="code"/><Column Id="name"/></ColumnSet><SimpleCodeList>`)
	const value = `<Value ColumnRef="%s"><SimpleValue>%s</SimpleValue></Value>`
	for _, c := range codes {
		file = fmt.Appendf(file, "<Row>"+value+value+"</Row>\n", "code", c.Code, "name", c.Labels[0].Label)
	}
	return append(file, "</SimpleCodeList></CodeList>"...)
}

func asCodeSystem(codes []refdata.Code) []byte {
	file := []byte(`{"resourceType":"CodeSystem","concept":[`)
	for _, c := range codes {
		file = fmt.Appendf(file, `{"code":%q,"display":%q},`, c.Code, c.Labels[0].Label)
	}
	return append(file[:len(file)-1], "]}"...)
}

// fileScaling takes a CSV file to its commit, at two sizes.
func fileScaling(b *B) {
	var smallPeak, largePeak float64
	m := b.Medians(3,
		func() (seconds float64) { seconds, smallPeak = importGenerated(b, listSize); return seconds },
		func() (seconds float64) { seconds, largePeak = importGenerated(b, 10*listSize); return seconds })
	b.Within("seconds from file to commit, 800,000 codes against 80,000", m[1], m[0], 12)
	b.Within("peak MB, 800,000 codes against 80,000", largePeak, smallPeak, 12)
	b.AtMost("peak MB, 800,000 codes", largePeak, 1500)
}

func importGenerated(b *B, size int) (seconds, peakMB float64) {
	ctx, by := b.Context(), refdata.Actor{Subject: "bench"}
	service, err := refdata.New(ctx, b.Postgres(migrations.Migrate), refdata.Config{})
	b.Must(err)
	defer service.Close()
	set, err := service.CreateValueSet(ctx, by, refdata.ValueSetInput{Key: "generated", Name: "Generated"})
	b.Must(err)
	file, err := os.Create(filepath.Join(b.TempDir(), "generated.csv"))
	b.Must(err)
	defer file.Close()
	b.Must(listfile.Write(file, listfile.CSV, set, generatedCodes(size)))
	written, err := file.Seek(0, io.SeekCurrent)
	b.Must(err)

	peakMB = peakMegabytes(func() {
		seconds = b.Seconds(func() error {
			run, err := listfile.DryRun(ctx, service, by, set.Key, listfile.File{Data: file, Size: written}, listfile.Options{})
			if err != nil || run.Diff.Counts.Created != size {
				return cmp.Or(err, fmt.Errorf("%d codes to create, want %d", run.Diff.Counts.Created, size))
			}
			_, err = service.CommitImport(ctx, by, refdata.ImportRef{ValueSet: set.Key, ID: run.Import.ID}, refdata.CommitInput{Checksum: run.Import.Checksum})
			return err
		})
	})
	return seconds, peakMB
}

// peakMegabytes samples all the memory that the process holds while work runs.
func peakMegabytes(work func()) (peak float64) {
	debug.FreeOSMemory()
	done := make(chan struct{})
	var sampling sync.WaitGroup
	sampling.Go(func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for tick := time.Tick(5 * time.Millisecond); ; {
			metrics.Read(samples)
			peak = max(peak, float64(samples[0].Value.Uint64()-samples[1].Value.Uint64())/1e6)
			select {
			case <-done:
				return
			case <-tick:
			}
		}
	})
	defer sampling.Wait()
	defer close(done)
	work()
	return
}
