package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// initialize builds the cluster under another name, so that one interrupted
// half-way is never taken for data.
func (s *Server) initialize(ctx context.Context, inst instance, a access) error {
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
	if err := inst.account.own(dir); err != nil {
		return err
	}
	// The C locale sorts the same after any upgrade of the operating system.
	args := []string{"--username", Superuser, "--encoding=UTF8", "--locale=C", "--auth=reject"}
	socketAuth := "scram-sha-256"
	if s.config.NoSync {
		args = append(args, "--no-sync")
		socketAuth = "trust"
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
		"CREATE DATABASE "+Database+" OWNER "+Role,
		a.setPasswords())
	if err != nil {
		return err
	}
	return s.home.rename(dir, dataFolder)
}

func overwrite(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Sync(), f.Close())
}

// newAccess serves a new cluster, and one whose access file was lost.
func newAccess() access {
	return access{Password: rand.Text(), SuperPassword: rand.Text(), Port: randomPort()}
}

func (a access) setPasswords() (sql string) {
	return "ALTER ROLE " + Role + " PASSWORD '" + a.Password + "'; ALTER ROLE " + Superuser + " PASSWORD '" + a.SuperPassword + "'"
}

// runSQL uses single-user mode, which opens no socket.
func (s *Server) runSQL(ctx context.Context, inst instance, dataDir string, statements ...string) error {
	return inst.run(ctx, dataDir, strings.Join(statements, "\n")+"\n", "postgres", "--single",
		"-c", "exit_on_error=on", "-c", "log_min_error_statement=panic", "-c", "fsync="+strconv.FormatBool(!s.config.NoSync), "postgres")
}
