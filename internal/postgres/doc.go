// Package postgres runs a real PostgreSQL on a folder, with no set-up.
//
// [Start] finds the binaries (installed ones, else a checksummed download),
// creates the cluster if the folder has none, and returns once it answers. Any
// number of processes may Start the same folder, and share one server.
//
// The server belongs to none of them. It is the child of a supervisor, which is
// this same executable started again and taken over by this package's init.
// Each user holds a shared file lock; the supervisor waits for the exclusive
// lock, and stops the server when it has it. The kernel drops the locks of a
// dead process, so the server ends with its last user, however that user ends.
// Until then the supervisor restarts a server that dies.
//
// Everything lives in <Dir>/postgres, which other users cannot enter:
//
//	data/             the cluster
//	run/              its socket, unless the path is too long for one
//	access.json       generated passwords and the address
//	server.log        the log since the last start
//	gate.lock         held while a user joins or leaves
//	users.lock        shared by the users
//	supervisor.lock   held by the supervisor
//	server.lock       held by every process of the server
//
// PostgreSQL refuses to run as root, so root runs it as the account postgres or
// nobody. On Linux that account gets its folders as open descriptors, and needs
// no access to the folders above them.
package postgres
