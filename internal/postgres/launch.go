package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
)

// launch prepares the folder and starts a supervisor. The caller holds the gate.
func (s *Server) launch(ctx context.Context) error {
	if s.supervisor != nil {
		_, _ = s.supervisor.Wait()
		s.supervisor = nil
	}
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
	inst := instance{Home: s.home, BinDir: bin, Account: account, Temporary: s.config.Temporary}
	var a access
	if version == "" {
		s.config.Logger.InfoContext(ctx, "creating the embedded database", "folder", string(s.home), "binaries", bin)
		a = newAccess()
		err = s.initialize(ctx, inst, a)
	} else if a, err = s.home.readAccess(); errors.Is(err, os.ErrNotExist) {
		a = newAccess()
		err = s.runSQL(ctx, inst, s.home.path(dataFolder), a.setPasswords())
	}
	if err != nil {
		return err
	}
	a.BinDir = bin
	if a.SocketDir, err = socketFolder(s.home, account, a.SocketDir); err != nil {
		return err
	}
	inst.SocketDir, inst.Settings = a.SocketDir, s.settings()
	if s.config.TCP || a.SocketDir == "" {
		inst.Settings["listen_addresses"] = "127.0.0.1"
		if a.Port, err = freePort(a.Port); err != nil {
			return err
		}
	}
	inst.Settings["port"] = strconv.Itoa(a.Port)
	if err := s.home.writeAccess(a); err != nil {
		return err
	}
	s.supervisor, err = startSupervisor(inst)
	return err
}

func (s *Server) settings() map[string]string {
	settings := map[string]string{"listen_addresses": "", "unix_socket_permissions": "0700"}
	if s.config.NoSync {
		maps.Copy(settings, map[string]string{"fsync": "off", "full_page_writes": "off"})
	}
	maps.Copy(settings, s.config.Settings)
	return settings
}

// randomPort stays below the ranges that systems use for outgoing connections,
// so that the port is still free at a restart.
func randomPort() int { return 20000 + rand.IntN(12000) }

func freePort(port int) (_ int, err error) {
	for range 100 {
		var l net.Listener
		if l, err = net.Listen("tcp", loopback(port)); err == nil {
			return port, l.Close()
		}
		port = randomPort()
	}
	return 0, err
}

// startSupervisor returns once the supervisor holds its lock.
func startSupervisor(inst instance) (*os.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	order, err := json.Marshal(inst)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(inst.Home.path(logFile), os.O_CREATE|os.O_TRUNC|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(self)
	cmd.Args = []string{supervisorName}
	cmd.Env = append(os.Environ(), supervisorEnv+"="+string(order), "GORACE=atexit_sleep_ms=0")
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = rootFolder, log, detached()
	locked, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	defer locked.Close()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the supervisor: %w", err)
	}
	if _, err := locked.Read(make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("start the supervisor: %w: %s", errors.Join(err, cmd.Wait()), inst.Home.logTail())
	}
	return cmd.Process, nil
}
