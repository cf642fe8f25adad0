package cli_test

import (
	"context"
	"log"
	"os"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/server/cli"
)

func ExampleRun() {
	app := cli.App{Name: "shop", Contributions: []contribution.Module{samples.Module()}}
	if err := cli.Run(context.Background(), app, []string{"contributions", "check"}, os.Stdout, os.Stderr); err != nil {
		log.Fatal(err)
	}
	// Output: No faults in 3 value sets of 1 module.
}
