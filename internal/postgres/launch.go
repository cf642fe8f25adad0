package postgres

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
)

// launch prepares the folder and starts the server. The caller holds the gate.
func (s *Server) launch(ctx context.Context) error {
	account, err := serverAccount(s.home)
	if err != nil {
		return err
	}
	version, err := s.home.dataVersion()
	if err != nil {
		return err
	}
	bin, err := findBinaries(ctx, s.config, account, version)
	if err != nil {
		return err
	}
	a, err := s.prepareData(ctx, instance{home: s.home, binDir: bin, account: account}, version)
	if err != nil {
		return err
	}
	a.BinDir = bin
	a.SocketDir, err = socketFolder(s.home, account, a.SocketDir)
	if err != nil {
		return err
	}
	if s.listensOnTCP(a) {
		a.Port, err = freePort(a.Port)
		if err != nil {
			return err
		}
	}
	if err := s.home.writeAccess(a); err != nil {
		return err
	}
	return s.run(account, a)
}

// prepareData creates the cluster if there is none, and returns its passwords.
func (s *Server) prepareData(ctx context.Context, inst instance, dataVersion string) (access, error) {
	if dataVersion == "" {
		s.config.Logger.InfoContext(ctx, "creating the embedded database", "folder", string(s.home), "binaries", inst.binDir)
		a := newAccess()
		return a, s.initialize(ctx, inst, a)
	}
	a, err := s.home.readAccess()
	if errors.Is(err, os.ErrNotExist) {
		a = newAccess()
		err = s.runSQL(ctx, inst, s.home.path(dataFolder), a.setPasswords())
	}
	return a, err
}

func (s *Server) listensOnTCP(a access) bool { return s.config.TCP || a.SocketDir == "" }

// run starts the server on a prepared folder, and does not wait for it to answer.
func (s *Server) run(account account, a access) error {
	s.reap()
	inst := instance{home: s.home, binDir: a.BinDir, account: account}
	cmd, err := inst.onData(context.Background(), s.home.path(dataFolder), "postgres")
	if err != nil {
		return err
	}
	defer closeFiles(cmd)
	for name, value := range s.settings(a) {
		cmd.Args = append(cmd.Args, "-c", name+"="+value)
	}
	log, err := os.OpenFile(s.home.path(logFile), os.O_CREATE|os.O_TRUNC|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	err = s.tether.start(cmd, serverOptions{account: account, access: a, config: s.config})
	s.child = cmd.Process
	return err
}

// serverOptions is what a [tether] may need to know of the server that it starts.
type serverOptions struct {
	account account
	access  access
	config  Config
}

func (s *Server) settings(a access) map[string]string {
	settings := map[string]string{"listen_addresses": "", "unix_socket_permissions": "0700", "port": strconv.Itoa(a.Port)}
	// PostgreSQL 15 can hang for good if its own recovery from a crash fails. So it ends, and keepRunning starts it.
	settings["restart_after_crash"] = "off"
	if s.listensOnTCP(a) {
		settings["listen_addresses"] = "127.0.0.1"
	}
	if s.config.NoSync {
		settings["fsync"] = "off"
		settings["full_page_writes"] = "off"
	}
	maps.Copy(settings, s.config.Settings)
	return settings
}

// randomPort stays below the ranges that systems use for outgoing connections,
// so that the port is still free at a restart.
func randomPort() int { return 20000 + rand.IntN(12000) }

// freePort returns port if nothing listens there, else another.
func freePort(port int) (_ int, err error) {
	for range 100 {
		var listener net.Listener
		listener, err = net.Listen("tcp", loopback(port))
		if err == nil {
			return port, listener.Close()
		}
		port = randomPort()
	}
	return 0, err
}
