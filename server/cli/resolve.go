package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

type resolveCommand struct {
	Set               string       `arg:"" help:"The value set's key."`
	Code              *string      `arg:"" optional:"" help:"One code. Without it, the whole set."`
	Tenant            string       `placeholder:"TENANT" help:"See what this tenant sees, rather than the baseline."`
	Locale            string       `placeholder:"TAG" help:"The labels' language, such as fr-CA."`
	AsOf              refdata.Date `placeholder:"DATE" help:"What is in force then, rather than now."`
	Revision          string       `placeholder:"REVISION" help:"Give the answer that carried this revision."`
	IncludeDeprecated bool         `help:"Also show what is not in force, and why."`
}

func (c *resolveCommand) Run(ctx context.Context, p *program) error {
	service, _, err := p.service(ctx)
	if err != nil {
		return err
	}
	options := refdata.Options{Locale: c.Locale, AsOf: c.AsOf, Revision: c.Revision, IncludeDeprecated: c.IncludeDeprecated}
	if c.Code != nil {
		code, err := service.ResolveCode(ctx, c.Tenant, c.Set, *c.Code, options)
		if err != nil {
			return err
		}
		return show(p, map[string]refdata.ResolvedCode{"code": code}, func(out *printer) { out.resolved(code) })
	}
	snapshot, err := service.Snapshot(ctx, c.Tenant, c.Set, options)
	if err != nil {
		return err
	}
	return show(p, snapshot, func(out *printer) {
		out.row("CODE", "LABEL", "LOCALE", "NOTES")
		for _, code := range snapshot.Codes {
			out.row(code.Code, code.Label, code.Locale, standing(code))
		}
		out.line("%s at revision %s", plural(len(snapshot.Codes), "code"), snapshot.Revision)
	})
}

func (out *printer) resolved(c refdata.ResolvedCode) {
	for _, field := range [][2]string{
		{"code", c.Code}, {"label", c.Label}, {"description", c.Description}, {"locale", c.Locale}, {"parent", c.Parent},
		{"validFrom", instant(c.ValidFrom)}, {"validTo", instant(c.ValidTo)}, {"metadata", strings.TrimPrefix(string(c.Metadata), "{}")},
		{"notes", standing(c)}, {"revision", c.Revision},
	} {
		if field[1] != "" {
			out.row(field[:]...)
		}
	}
}

func standing(c refdata.ResolvedCode) string {
	var notes []string
	if c.IsTenantOverride {
		notes = append(notes, "the tenant's own")
	}
	if c.ShadowsBaseline {
		notes = append(notes, "shadows the baseline")
	}
	if c.Reason != "" {
		notes = append(notes, string(c.Reason))
	}
	return strings.Join(notes, ", ")
}

type exportCommand struct {
	Set    string `arg:"" help:"The value set's key."`
	Format string `placeholder:"FORMAT" help:"csv, xlsx or json. By default what --output ends in, else csv."`
	Output string `short:"o" placeholder:"FILE" help:"Write this file rather than standard output."`
	Tenant string `placeholder:"TENANT" help:"Export what this tenant sees, rather than the baseline."`
}

func (c *exportCommand) format(json bool) (listfile.Format, error) {
	if c.Format == "" {
		if json {
			return listfile.JSON, nil
		}
		if format, err := listfile.ParseFormat(strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), "."))); err == nil {
			return format, nil
		}
	}
	return listfile.ParseFormat(c.Format)
}

func (c *exportCommand) Run(ctx context.Context, p *program) error {
	format, err := c.format(p.settings.JSON)
	if err != nil {
		return err
	}
	service, _, err := p.service(ctx)
	if err != nil {
		return err
	}
	set, codes, err := service.ExportCodes(ctx, c.Tenant, c.Set)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		buffer := bufio.NewWriterSize(w, 64<<10)
		return cmp.Or(listfile.Write(buffer, format, set, codes), buffer.Flush())
	}
	if c.Output == "" || c.Output == "-" {
		return write(p.stdout)
	}
	defer startProgress(p.stderr, "Writing").stop()
	return writeWhole(c.Output, write)
}

// writeWhole replaces a file only once its successor is complete: a list that is
// cut short would look like a shorter list.
func writeWhole(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, mode := fmt.Sprintf("%s.%d.part", path, os.Getpid()), os.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		if mode = old.Mode().Perm(); !old.Mode().IsRegular() {
			draft = path // a device or a pipe
		}
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Close()); draft == path {
		return err
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return nil
}
