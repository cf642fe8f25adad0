package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/server"
)

func init() { register("G7", growthOfFeatures) }

// A feature is one task, as each interface does it. An interface that lacks it is nil.
type feature struct {
	name string
	work float64
	ways [len(interfaces)]func() error
}

var interfaces = [...]string{"in Go", "over HTTP", "by a command"}

// growthOfFeatures takes a list of parts through its life, once through each interface.
// A command starts with nothing in memory, so its job grows with the list whatever it asks.
func growthOfFeatures(b *B) {
	b.Cleanup(proctest.Cleanup)
	program := proctest.Example(b)
	const small, large = 500, 50_000
	for way, name := range interfaces {
		run := func(parts int) (steps []step) {
			for _, f := range newCatalogue(b, program, parts).features() {
				if name == "by a command" {
					f.work = large / small
				}
				if f.ways[way] != nil {
					steps = append(steps, b.once(f.name+" "+name, f.work, f.ways[way]))
				}
			}
			return steps
		}
		b.growth("50,000 against 500 codes", run(small), run(large))
	}
}

// A catalogue is an empty set of parts, which link to a set of makers.
type catalogue struct {
	lists
	parts   int
	api     apiClient
	program proctest.Program
	dir     string
	last    refdata.ImportRef // the baseline's last import
}

func newCatalogue(b *B, program proctest.Program, parts int) *catalogue {
	s := serveLists(b)
	_, token, err := server.CreateToken(b.Context(), s.pool, server.TokenInput{TenantID: "acme", Role: access.Steward})
	b.Must(err)
	c := &catalogue{lists: s.lists, parts: parts, api: apiClient{url: "http://" + s.addr, token: token}, program: program, dir: b.TempDir()}
	c.run("migrate") // the example program has tables of its own
	makers := make([][2]string, parts/20)
	for i := range makers {
		makers[i] = [2]string{fmt.Sprint("M", i), fmt.Sprint("Maker ", i)}
	}
	c.createSet("maker")
	c.load("maker", entriesOf(makers))
	c.createSet("part")
	return c
}

// file lists every nth part. One in ten has the edition in its name.
func (c *catalogue) file(every int, edition string) []byte {
	file := []byte("code,name,ean,maker\n")
	for i := 0; i < c.parts; i += every {
		name := fmt.Sprint("Hex bolt ", i)
		if i%10 == 0 {
			name += " " + edition
		}
		file = fmt.Appendf(file, "P%d,%s,%013d,M%d\n", i, name, i*7919, i%(c.parts/20))
	}
	return file
}

func (c *catalogue) write(name string, content []byte) string {
	path := filepath.Join(c.dir, name)
	c.Must(os.WriteFile(path, content, 0o600))
	return path
}

func (c *catalogue) run(args ...string) string {
	return c.program.Run(c, []string{"DATABASE_URL=" + pgtest.URL(c.pool)}, args...)
}

func (c *catalogue) command(line string, more ...string) func() error {
	return func() error {
		c.run(append(strings.Fields(line), more...)...)
		return nil
	}
}

// A release is a file and how to read it, as a mapping and as flags.
type release struct {
	file           []byte
	mapping, flags string
	tenant         bool
}

// importing is a dry run and its commit.
func (c *catalogue) importing(name string, r release) feature {
	service, by, view := c.Service, listSteward, ""
	if r.tenant {
		by.TenantID = "acme"
		service = c.ImportingFor(by.TenantID)
		view = "?view=tenant"
	}
	mapping, err := listfile.ParseMapping([]byte(r.mapping))
	c.Must(err)
	form, err := formBody(r.file, r.mapping)
	c.Must(err)
	args := slices.Concat([]string{"import", "part", c.write(name+".csv", r.file), "--commit", "--json"}, strings.Fields(r.flags))
	remember := func(run refdata.DryRun) refdata.ImportRef {
		ref := refdata.ImportRef{ValueSet: "part", ID: run.Import.ID}
		if !r.tenant {
			c.last = ref
		}
		return ref
	}
	inGo := func() error {
		file := listfile.File{Data: bytes.NewReader(r.file), Size: int64(len(r.file))}
		run, err := listfile.DryRun(c.Context(), service, by, "part", file, listfile.Options{Mapping: mapping})
		c.Must(err)
		return errorOf(service.CommitImport(c.Context(), by, remember(run), refdata.CommitInput{Checksum: run.Import.Checksum}))
	}
	overHTTP := func() error {
		answer, err := c.api.call("POST", "/value-sets/part/imports"+view, form)
		c.Must(err)
		var reply struct{ Data refdata.DryRun }
		c.Must(json.Unmarshal(answer, &reply))
		target := fmt.Sprintf("/value-sets/part/imports/%s/commit%s", remember(reply.Data).ID, view)
		return errorOf(c.api.call("POST", target, jsonBody(fmt.Sprintf(`{"checksum":%q}`, reply.Data.Import.Checksum))))
	}
	byCommand := func() error {
		var run refdata.DryRun
		err := json.Unmarshal([]byte(c.run(args...)), &run)
		remember(run)
		return err
	}
	return feature{name: name, work: 100, ways: [...]func() error{inGo, overHTTP, byCommand}}
}

func (c *catalogue) features() []feature {
	const (
		columns = `"code":"code","label":{"en":"name"},"meta":{"ean":"ean"},"link":{"maker":"maker"}`
		flags   = "--code code --label en=name --meta ean=ean --link maker=maker"
		schema  = `{"type":"object","properties":{"ean":{"type":"string","pattern":"^[0-9]{13}$"}}}`
		ean     = "0000000007919"
	)
	ctx := c.Context()
	from := refdata.Day(2090, time.July, 1)
	renamed := refdata.DatedChange{From: from, CodePatch: refdata.CodePatch{Labels: patch.Value([]refdata.Label{{Locale: "en", Label: "Renamed"}})}}
	c.write("applied.csv", c.file(1, "in git"))
	c.write("applied.yaml", []byte("file: applied.csv\nmapping: {"+columns+"}\n"))
	apply := func() error {
		return errorOf(listfile.Apply(ctx, c.Service, listSteward, os.DirFS(c.dir), refdata.ApplyOptions{}))
	}
	get := func(target string) func() error { return c.api.op("GET", target, apiBody{}) }
	ways := func(ways ...func() error) [len(interfaces)]func() error { return [len(interfaces)]func() error(ways) }
	return []feature{
		c.importing("import a list with a link", release{file: c.file(1, "2026"), mapping: "{" + columns + "}", flags: flags}),
		c.importing("import a translation", release{
			file: c.file(1, "traduit"), mapping: `{"code":"code","label":{"fr":"name"},"partial":true}`, flags: "--code code --label fr=name --partial",
		}),
		{"look a code up for the first time", 100, ways(
			func() error { return errorOf(c.Lookup(ctx, "acme", "part", "ean", ean, refdata.Options{})) },
			get("/resolve?valueSet=part&by=ean&code="+ean),
			c.command("resolve part --by ean", ean))},
		{"translate a code for the first time", 100, ways(
			func() error {
				return errorOf(c.Translate(ctx, "acme", "part", refdata.TranslateQuery{Link: "maker", Code: "P1"}))
			},
			get("/translate?valueSet=part&link=maker&code=P1"),
			c.command("translate part maker P1"))},
		{"list by an attribute for the first time", 100, ways(
			func() error {
				return errorOf(c.List(ctx, "acme", "part", refdata.ListQuery{Where: refdata.Where{"maker": "M1"}}))
			},
			get("/tenant-codes?valueSet=part&mode=resolved&where.maker=M1"),
			c.command("resolve part --where maker=M1"))},
		{"change a code from a date", 1, ways(
			func() error { return errorOf(c.ScheduleChange(ctx, listSteward, "part", "P1", renamed)) },
			c.api.op("POST", "/value-sets/part/codes/P1/changes", jsonBody(`{"from":"2090-07-01","labels":[{"locale":"en","label":"Renamed"}]}`)),
			c.command("change part P1 --from 2090-07-01 --label en=Renamed"))},
		{"cancel that change", 1, ways(
			func() error { return errorOf(c.CancelChange(ctx, listSteward, "part", "P1", from)) },
			c.api.op("DELETE", "/value-sets/part/codes/P1/changes?from=2090-07-01", apiBody{}),
			c.command("change part P1 --from 2090-07-01 --cancel"))},
		c.importing("import a release from a date", release{
			file: c.file(1, "2090"), mapping: "{" + columns + `,"effective":"2090-01-01"}`, flags: flags + " --effective 2090-01-01",
		}),
		c.importing("import a tenant's list", release{
			file: c.file(10, "ours"), mapping: "{" + columns + "}", flags: flags + " --tenant acme", tenant: true,
		}),
		{"give the set a schema", 100, ways(
			func() error {
				return errorOf(c.UpdateValueSet(ctx, listSteward, "part", refdata.ValueSetPatch{ValidationSchema: patch.Value(refdata.JSON(schema))}))
			},
			c.api.op("PATCH", "/value-sets/part", jsonBody(`{"validationSchema":`+schema+`}`)),
			c.command("update part --schema", c.write("schema.json", []byte(schema))))},
		{"roll the release back", 100, ways(
			func() error { return errorOf(c.RollbackImport(ctx, listSteward, c.last)) },
			func() error {
				return c.api.op("POST", fmt.Sprintf("/value-sets/part/imports/%s/rollback", c.last.ID), jsonBody("{}"))()
			},
			func() error { return c.command("rollback part", c.last.ID.String())() })},
		{"apply a folder", 100, ways(apply, nil, c.command("apply", c.dir))},
		{"apply it again", 100, ways(apply, nil, c.command("apply", c.dir))},
		{"export the tenant", 100, ways(func() error { return c.ExportTenant(ctx, "acme", io.Discard) }, nil, c.command("tenant export acme"))},
		{"erase the tenant", 100, ways(
			func() error { return errorOf(server.EraseTenant(ctx, c.pool, listSteward, "acme")) }, nil, c.command("tenant erase acme --yes"))},
	}
}
