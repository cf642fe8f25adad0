// Package cli is the command line of an Acuan server: serve, migrate, token,
// import and the rest, with settings from flags, the environment and .env.
// Without DATABASE_URL it runs a PostgreSQL of its own.
//
// A program describes what it adds as an [App], and calls [Main]:
//
//	func main() { cli.Main(cli.App{Contributions: []contribution.Module{billing}}) }
//
// [App.Mount] adds routes, and gets what they need as an [Env]. [Run] is the
// same program for a test to call. docs/cli.md lists the commands and settings.
package cli
