//go:build !linux

package redistest

import "os/exec"

// dieWithParent has no equivalent outside Linux, where only Close ends a server.
func dieWithParent(*exec.Cmd) {}
