package listfile_test

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"slices"
	"strings"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/refdata/migrations"
)

func ExampleRead() {
	text := "Currencies in use\nISO;Name;Number;Withdrawn\nALL;Lek;008;\nHRK;Kuna;191;14.01.2023\n"
	file := listfile.File{Name: "currencies.csv", Data: strings.NewReader(text), Size: int64(len(text))}

	input, err := listfile.Read(context.Background(), file, listfile.Options{Mapping: listfile.Mapping{
		Code:    "iso",
		Label:   map[string]string{"en": "name"},
		Meta:    map[string]string{"numeric": "number"},
		ValidTo: "withdrawn",
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, entry := range input.Codes {
		metadata, _ := entry.Metadata.Get()
		end, _ := entry.ValidTo.Get()
		fmt.Printf("row %d: %s %s %q\n", entry.Row, entry.Code, metadata, end)
	}
	// Output:
	// row 3: ALL {"numeric":"008"} ""
	// row 4: HRK {"numeric":"191"} "2023-01-14"
}

// A file without a header is refused, with the mapping that would load it.
func ExampleMapping_With() {
	text := strings.NewReader("11,Aceh\n12,North Sumatra\n\nSource: BPS\n")
	file := listfile.File{Data: text, Size: text.Size()}

	var mapping listfile.Mapping
	_, err := listfile.Read(context.Background(), file, listfile.Options{Mapping: mapping})
	refusal, _ := errors.AsType[*refdata.Error](err)
	fmt.Println(refusal.Faults[0].Fix)

	fix, err := listfile.ParseMapping([]byte(refusal.Faults[0].Fix))
	if err != nil {
		log.Fatal(err)
	}
	input, err := listfile.Read(context.Background(), file, listfile.Options{Mapping: mapping.With(fix)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(input.File.Account.Codes, "codes")
	for _, group := range input.File.Account.Others {
		fmt.Println(group.Fate, group.Rows)
	}
	// Output:
	// {"code":"#1","label":{"en":"#2"},"headerRow":0}
	// 2 codes
	// blank [3]
	// skipped [4]
}

func ExamplePreview() {
	text := "Centre\tName\n100\tHead office\n"
	start, err := listfile.Preview(context.Background(), listfile.File{Data: strings.NewReader(text), Size: int64(len(text))}, listfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(start.Columns, start.Rows, start.Mapping.Label)
	fmt.Println(start.Problem)
	fmt.Println(start.Fix)
	// Output:
	// [Centre Name] [[100 Head office]] map[en:Name]
	// mapping: say which column holds the codes; the columns found are "Centre", "Name"
	// {"code":"Centre","label":{"en":"Name"}}
}

func ExampleWrite() {
	set := refdata.ValueSet{Key: "dialling_code", DefaultLocale: "en"}
	codes := []refdata.Code{{Period: refdata.Period{Code: "+62", Labels: []refdata.Label{{Locale: "en", Label: "Indonesia"}}}}}

	var file strings.Builder
	if err := listfile.Write(&file, listfile.CSV, set, slices.Values(codes)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(listfile.CSV.FileName(set.Key))
	fmt.Print(strings.TrimPrefix(file.String(), "\ufeff"))
	// Output:
	// dialling_code.csv
	// code,label_en,parent,valid_from,valid_to,deprecated,sort_order,metadata_json
	// '+62,Indonesia,,,,,,
}

func ExampleDryRun() {
	ctx, by := context.Background(), refdata.Actor{Subject: "loader"}
	pool, drop := pgtest.Open(migrations.Migrate)
	defer drop()
	service, err := refdata.New(ctx, pool, refdata.Config{})
	if err != nil {
		panic(err)
	}
	defer service.Close()
	if _, err := service.CreateValueSet(ctx, by, refdata.ValueSetInput{Key: "fruit", Name: "Fruit"}); err != nil {
		panic(err)
	}

	text := strings.NewReader("code,name,name_fr\nA,Apple,Pomme\nP,Pear,Poire\n")
	run, err := listfile.DryRun(ctx, service, by, "fruit", listfile.File{Data: text, Size: text.Size()}, listfile.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(run.Diff.ToCreate)

	done, err := service.CommitImport(ctx, by, refdata.ImportRef{ValueSet: "fruit", ID: run.Import.ID}, refdata.CommitInput{Checksum: run.Import.Checksum})
	fmt.Println(done.Status, err)
	// Output:
	// [A P]
	// committed <nil>
}

//go:embed testdata/lists
var embedded embed.FS

func ExampleApply() {
	ctx := context.Background()
	pool, drop := pgtest.Open(migrations.Migrate)
	defer drop()
	service, err := refdata.New(ctx, pool, refdata.Config{})
	if err != nil {
		panic(err)
	}
	defer service.Close()

	lists, err := fs.Sub(embedded, "testdata/lists")
	if err != nil {
		panic(err)
	}
	for range 2 { // as at each start of a service
		reports, err := listfile.Apply(ctx, service, refdata.Actor{Subject: "deploy"}, lists, refdata.ApplyOptions{})
		if err != nil {
			panic(err)
		}
		fmt.Println(reports[0].ValueSet, reports[0].Changed(), reports[0].Diff.ToCreate)
	}
	// Output:
	// shift true [D N]
	// shift false []
}
