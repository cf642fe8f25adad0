package server

import "github.com/acuan/acuan/refdata/admin"

// Sessions is what the admin pages get.
func (s *Server) Sessions() admin.Sessions { return s.sessions }
