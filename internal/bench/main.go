package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
)

type row struct {
	id  string
	run func(*B)
}

var registered []row

// register adds a measurement. Several may share an id.
func register(id string, run func(*B)) { registered = append(registered, row{id, run}) }

func main() {
	if err := run(context.Background(), registered, os.Args[1:], os.Stdout); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rows []row, args []string, out io.Writer) (err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print the results as JSON")
	only := flags.String("rows", "", "the rows to run, such as S1,S8 (default all)")
	profile := flags.String("cpuprofile", "", "write a CPU profile to this `file`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected %q: choose rows with --rows", flags.Arg(0))
	}
	if rows, err = choose(rows, *only); err != nil {
		return err
	}
	if *profile != "" {
		f, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	var db database
	results := []result{}
	for _, r := range rows {
		fmt.Fprintln(os.Stderr, "measuring", r.id)
		measured, failure := measure(ctx, r, &db)
		results, err = append(results, measured...), errors.Join(err, failure)
	}
	write := writeTable
	if *asJSON {
		write = writeJSON
	}
	return errors.Join(err, db.close(), write(out, results))
}

// choose returns the rows that a list of ids names, with S2 before S10.
func choose(rows []row, list string) ([]row, error) {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(len(a.id)-len(b.id), cmp.Compare(a.id, b.id)) })
	ids := strings.Fields(strings.ToUpper(strings.ReplaceAll(list, ",", " ")))
	for _, id := range ids {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.id == id }) {
			return nil, fmt.Errorf("there is no row %s", id)
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool { return len(ids) > 0 && !slices.Contains(ids, r.id) }), nil
}
