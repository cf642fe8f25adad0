//go:build !linux

package child

import "os/exec"

// DieWithParent has no equivalent outside Linux, where the caller must end the command.
func DieWithParent(*exec.Cmd) {}
