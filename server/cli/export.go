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

	"github.com/acuan/acuan/refdata/listfile"
)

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
	service, _, err := p.serviceFor(ctx, c.Set)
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
		mode = old.Mode().Perm()
		if !old.Mode().IsRegular() {
			draft = path // a device or a pipe
		}
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	if draft == path {
		return cmp.Or(write(file), file.Close())
	}
	err = cmp.Or(write(file), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return nil
}
