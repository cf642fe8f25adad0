// Command acuan serves reference data and looks after it. Run "acuan --help".
package main

import "github.com/acuan/acuan/server/cli"

func main() { cli.Main(cli.App{}) }
