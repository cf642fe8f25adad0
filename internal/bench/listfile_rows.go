package main

import (
	"bufio"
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
	"go.yaml.in/yaml/v4"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/refdata/migrations"
)

func init() {
	register("F1", fileFormats)
	register("F2", fileScaling)
	register("F3", readerScaling)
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

// A fileKind is a file of generated codes, and the usual library for its format.
type fileKind struct {
	name    string
	write   func(w io.Writer, codes iter.Seq[refdata.Code]) error
	library string
	parse   func(io.Reader) error
}

var fileKinds = []fileKind{
	{name: "csv", write: exportAs(listfile.CSV), library: "encoding/csv", parse: parseCSV},
	{name: "xlsx", write: exportAs(listfile.XLSX), library: "excelize", parse: parseWorkbook},
	{name: "a JSON export", write: exportAs(listfile.JSON), library: "encoding/json", parse: parseJSON},
	{name: "JSON records", write: textFile(`[`, `{"code":%q,"name":%q}`, ",", `]`), library: "encoding/json", parse: parseJSON},
	{name: "keyed JSON", write: textFile(`{`, `%q:{"name":%q}`, ",", `}`), library: "encoding/json", parse: parseJSON},
	{name: "FHIR", write: textFile(`{"resourceType":"CodeSystem","concept":[`, `{"code":%q,"display":%q}`, ",", `]}`), library: "encoding/json", parse: parseJSON},
	{name: "YAML", write: textFile("", "- code: %q\n  name: %s", "\n", "\n"), library: "yaml", parse: parseYAML},
	{name: "XML records", write: textFile(`<list>`, `<item><code>%s</code><name>%s</name></item>`, "\n", `</list>`), library: "encoding/xml", parse: parseXML},
	{name: "genericode", library: "encoding/xml", parse: parseXML, write: textFile(
		`<CodeList><ColumnSet><Column Id="code"/><Column Id="name"/></ColumnSet><SimpleCodeList>`,
		`<Row><Value ColumnRef="code"><SimpleValue>%s</SimpleValue></Value><Value ColumnRef="name"><SimpleValue>%s</SimpleValue></Value></Row>`,
		"\n", `</SimpleCodeList></CodeList>`)},
}

func exportAs(format listfile.Format) func(io.Writer, iter.Seq[refdata.Code]) error {
	return func(w io.Writer, codes iter.Seq[refdata.Code]) error {
		return listfile.Write(w, format, refdata.ValueSet{DefaultLocale: "en"}, codes)
	}
}

// textFile writes each code and its label through the format record.
func textFile(start, record, between, end string) func(io.Writer, iter.Seq[refdata.Code]) error {
	return func(w io.Writer, codes iter.Seq[refdata.Code]) error {
		out := bufio.NewWriter(w)
		before := start
		for c := range codes {
			fmt.Fprintf(out, "%s"+record, before, c.Code, c.Labels[0].Label)
			before = between
		}
		fmt.Fprint(out, end)
		return out.Flush()
	}
}

func readAll(b *B, file listfile.File, size int) error {
	input, err := listfile.Read(b.Context(), file, listfile.Options{})
	if err == nil && len(input.Codes) != size {
		err = fmt.Errorf("read %d codes of %d", len(input.Codes), size)
	}
	return err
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
	for _, format := range []listfile.Format{listfile.CSV, listfile.XLSX, listfile.JSON} {
		ours, peer := b.millis(
			func() error { return exportAs(format)(io.Discard, slices.Values(codes)) },
			func() error { return csv.NewWriter(io.Discard).WriteAll(bare) })
		b.TimesLess("ms to export 80,000 codes as "+string(format)+", beside encoding/csv", ours, peer, noTarget)
	}
	for _, kind := range fileKinds {
		var file bytes.Buffer
		b.Must(kind.write(&file, slices.Values(codes)))
		ours, peer := b.millis(
			func() error {
				return readAll(b, listfile.File{Data: bytes.NewReader(file.Bytes()), Size: int64(file.Len())}, listSize)
			},
			func() error { return kind.parse(bytes.NewReader(file.Bytes())) })
		b.Within(fmt.Sprintf("ms to read 80,000 codes from %s, beside %s", kind.name, kind.library), ours, peer, 2)
	}
}

func (b *B) millis(ours, peer func() error) (float64, float64) {
	m := b.Medians(5, func() float64 { return b.Seconds(ours) }, func() float64 { return b.Seconds(peer) })
	return 1000 * m[0], 1000 * m[1]
}

// readerScaling reads each kind of file at two sizes.
func readerScaling(b *B) {
	for _, kind := range fileKinds {
		smallSeconds, smallPeak := readGenerated(b, kind, listSize)
		largeSeconds, largePeak := readGenerated(b, kind, 10*listSize)
		b.Within("seconds to read "+kind.name+", 800,000 codes against 80,000", largeSeconds, smallSeconds, 12)
		b.Within("peak MB to read "+kind.name+", 800,000 codes against 80,000", largePeak, smallPeak, 12)
	}
}

func readGenerated(b *B, kind fileKind, size int) (seconds, peakMB float64) {
	file, err := os.Create(filepath.Join(b.TempDir(), "generated"))
	b.Must(err)
	defer file.Close()
	b.Must(kind.write(file, generatedCodes(size)))
	written, err := file.Seek(0, io.SeekCurrent)
	b.Must(err)
	peakMB = peakMegabytes(func() {
		seconds = b.Seconds(func() error { return readAll(b, listfile.File{Data: file, Size: written}, size) })
	})
	return seconds, peakMB
}

func parseCSV(r io.Reader) error {
	_, err := csv.NewReader(r).ReadAll()
	return err
}

func parseXML(r io.Reader) error  { return xml.NewDecoder(r).Decode(&struct{}{}) }
func parseYAML(r io.Reader) error { return yaml.NewDecoder(r).Decode(new(yaml.Node)) }
func parseJSON(r io.Reader) error { return json.NewDecoder(r).Decode(new(any)) }

func parseWorkbook(r io.Reader) error {
	book, err := excelize.OpenReader(r)
	if err != nil {
		return err
	}
	_, err = book.GetRows(book.GetSheetName(0))
	return errors.Join(err, book.Close())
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
