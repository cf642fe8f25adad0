package postgres

import "syscall"

// sharesByDescriptor says that /proc/self/fd leads into an open folder without
// passing through the folders above it.
const sharesByDescriptor = true

// endWithParent stops the server if its supervisor is killed too.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGINT }
