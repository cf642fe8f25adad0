package server

import (
	"time"

	"github.com/acuan/acuan/refdata/admin"
)

// Sessions is what the admin pages get.
func (s *Server) Sessions() admin.Sessions { return s.sessions }

// RecheckEvery shortens the time for which keys and signatures go unchecked.
func (c *OIDC) RecheckEvery(interval time.Duration) { c.recheck = interval }
