package postgres

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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
	bin, err := findBinaries(ctx, s.cfg, account, version)
	if err != nil {
		return err
	}
	inst := instance{Home: s.home, BinDir: bin, Account: account, Temporary: s.cfg.Temporary}
	if version == "" {
		s.cfg.Logger.InfoContext(ctx, "creating the embedded database", "folder", string(s.home), "binaries", bin)
		if err := s.initialize(ctx, inst); err != nil {
			return err
		}
	}
	a, err := s.home.readAccess()
	if errors.Is(err, os.ErrNotExist) {
		a, err = s.setPasswords(ctx, inst)
	}
	if err != nil {
		return err
	}
	a.BinDir = bin
	if a.SocketDir, err = socketFolder(s.home, account, a.SocketDir); err != nil {
		return err
	}
	inst.SocketDir, inst.Settings = a.SocketDir, s.settings()
	if s.cfg.TCP || a.SocketDir == "" {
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
	if s.cfg.NoSync {
		maps.Copy(settings, map[string]string{"fsync": "off", "full_page_writes": "off"})
	}
	maps.Copy(settings, s.cfg.Settings)
	return settings
}

// initialize builds the cluster under another name, so that one interrupted
// half-way is never taken for data.
func (s *Server) initialize(ctx context.Context, inst instance) error {
	const prefix = "unfinished-"
	entries, _ := os.ReadDir(string(s.home))
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), prefix) || e.Name() == accessFile {
			_ = os.RemoveAll(s.home.path(e.Name()))
		}
	}
	dir, err := os.MkdirTemp(string(s.home), prefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := inst.Account.own(dir); err != nil {
		return err
	}
	// The C locale sorts the same after any upgrade of the operating system.
	args := []string{"--username", Superuser, "--encoding=UTF8", "--locale=C", "--auth=reject"}
	socketAuth := "scram-sha-256"
	if s.cfg.NoSync {
		args, socketAuth = append(args, "--no-sync"), "trust"
	}
	if err := inst.run(ctx, dir, "", "initdb", args...); err != nil {
		return err
	}
	rules := "local all all " + socketAuth + "\nhost all all 127.0.0.1/32 scram-sha-256\n"
	if err := overwrite(filepath.Join(dir, "pg_hba.conf"), rules); err != nil {
		return err
	}
	err = s.runSQL(ctx, inst, dir,
		"CREATE ROLE "+Role+" LOGIN NOSUPERUSER NOBYPASSRLS",
		"CREATE DATABASE "+Database+" OWNER "+Role)
	if err != nil {
		return err
	}
	return os.Rename(dir, s.home.path(dataFolder))
}

func overwrite(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Sync(), f.Close())
}

// setPasswords serves a new cluster, and one whose access file was lost.
func (s *Server) setPasswords(ctx context.Context, inst instance) (access, error) {
	a := access{Password: rand.Text(), SuperPassword: rand.Text(), Port: randomPort()}
	return a, s.runSQL(ctx, inst, s.home.path(dataFolder),
		"ALTER ROLE "+Role+" PASSWORD '"+a.Password+"'",
		"ALTER ROLE "+Superuser+" PASSWORD '"+a.SuperPassword+"'")
}

// runSQL uses single-user mode, which opens no socket.
func (s *Server) runSQL(ctx context.Context, inst instance, dataDir string, statements ...string) error {
	return inst.run(ctx, dataDir, strings.Join(statements, "\n")+"\n", "postgres", "--single",
		"-c", "exit_on_error=on", "-c", "log_min_error_statement=panic", "-c", "fsync="+strconv.FormatBool(!s.cfg.NoSync), "postgres")
}

// randomPort stays below the ranges that systems use for outgoing connections,
// so that the port is still free at a restart.
func randomPort() int { return 20000 + mathrand.IntN(12000) }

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
