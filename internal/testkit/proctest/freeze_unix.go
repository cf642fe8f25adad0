//go:build unix

package proctest

import "syscall"

// Freeze stops the server with SIGSTOP. Its connections stay open.
func (s *Server) Freeze() error { return s.process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen server go on.
func (s *Server) Thaw() error { return s.process.Signal(syscall.SIGCONT) }
