package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

const modulePath = "github.com/acuan/acuan"

type versionCommand struct{}

// versions are what the Go toolchain has written into the binary.
type versions struct {
	Program string `json:"version"`
	// Acuan differs from Program in a program that is built on package cli.
	Acuan    string `json:"acuan"`
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (versionCommand) Run(p *program) error {
	build, _ := debug.ReadBuildInfo()
	v := versionsOf(cmp.Or(build, &debug.BuildInfo{}))
	return show(p, v, func(out *printer) {
		out.row(p.app.Name, v.Program)
		if v.Acuan != v.Program {
			out.row("built on Acuan", v.Acuan)
		}
		if v.Commit != "" {
			out.row("commit", v.Commit)
		}
		out.row("go", v.Go+" "+v.Platform)
	})
}

func versionsOf(build *debug.BuildInfo) versions {
	v := versions{Program: cmp.Or(build.Main.Version, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	v.Acuan = v.Program
	for _, module := range build.Deps {
		if module.Path == modulePath {
			v.Acuan = cmp.Or(module.Replace, module).Version
		}
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			v.Commit = setting.Value
		}
	}
	return v
}
