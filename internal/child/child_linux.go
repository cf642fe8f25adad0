package child

import (
	"os/exec"
	"syscall"
)

// DieWithParent has the kernel kill the command when this process ends, however it ends.
func DieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
