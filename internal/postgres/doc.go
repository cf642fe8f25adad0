// Package postgres runs a real PostgreSQL on a folder, with no set-up. Only the
// command line and the test kits import it.
//
// [Start] finds the binaries (installed ones, else a checksummed download),
// creates the cluster if the folder has none, and returns once it answers. Any
// number of processes may Start the same folder, and share one server.
//
// The server belongs to none of them. Each user looks once a second whether it
// runs, and starts it again if not. The last user to close stops it. If that user
// is killed instead, the operating system ends the server: see [tether].
//
// Everything lives in <Dir>/postgres, which other users cannot enter:
//
//	data/             the cluster
//	run/              its socket, unless the path is too long for one
//	access.json       generated passwords and the address
//	server.log        the log since the last start
//	gate.lock         held while a user joins, leaves or starts the server
//	users.lock        shared by the users
//	users.pipe        held open by the users (Unix)
//	server.lock       held by every process of the server (Unix)
//
// PostgreSQL refuses to run as root, so root runs it as the account postgres or
// nobody. On Linux that account gets its folders as open descriptors, and needs
// no access to the folders above them. On Windows it runs as the current user,
// without an administrator's rights.
package postgres
