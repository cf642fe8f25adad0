//go:build !linux

package postgres

import "syscall"

const sharesByDescriptor = false

// endWithParent needs a signal on the parent's death, which only Linux is relied on for.
func endWithParent(*syscall.SysProcAttr) {}
