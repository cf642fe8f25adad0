package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

const (
	supervisorName = "postgres-supervisor"
	supervisorEnv  = "ACUAN_POSTGRES_SUPERVISOR"
)

// shutdown is a way to stop the server, by its signal's name.
type shutdown string

const (
	fast      shutdown = "INT"
	immediate shutdown = "QUIT"
)

func init() {
	order := os.Getenv(supervisorEnv)
	if order == "" || len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	var inst instance
	err := json.Unmarshal([]byte(order), &inst)
	if err == nil {
		err = inst.supervise()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "supervisor:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// supervise keeps the server running for as long as it has users.
func (inst instance) supervise() error {
	runtime.LockOSThread() // Linux signals the server when the thread that started it ends
	// A signal meant for the users must not take the database from under their last requests.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)

	self, users := inst.Home.lock(supervisorLock), inst.Home.lock(usersLock)
	if err := self.Lock(); err != nil {
		return err
	}
	// Both locks go when the process does, and not when the collector closes their files.
	defer runtime.KeepAlive(users)
	defer runtime.KeepAlive(self)
	fmt.Println("locked")

	inUse, abandon := context.WithCancel(context.Background())
	go func() {
		defer abandon()
		if err := users.Lock(); err != nil {
			fmt.Fprintln(os.Stderr, "supervisor:", err)
		}
	}()

	for first := true; inUse.Err() == nil; first = false {
		err := inst.serve(inUse)
		// A server that gives up at its first start will do so again, and a user is waiting to hear why.
		exit, ran := errors.AsType[*exec.ExitError](err)
		if first && err != nil && inUse.Err() == nil && (!ran || exit.ExitCode() > 0) {
			return err
		}
		select {
		case <-inUse.Done():
		case <-time.After(time.Second):
			fmt.Fprintln(os.Stderr, "supervisor: starting the server again after:", err)
		}
	}
	if inst.SocketDir != "" {
		_ = os.Remove(inst.SocketDir)
	}
	if inst.Temporary {
		return inst.Home.remove()
	}
	return nil
}

// serve runs the server until it dies or ctx ends.
func (inst instance) serve(ctx context.Context) error {
	cmd, err := inst.onData(ctx, inst.Home.path(dataFolder), "postgres")
	defer closeFiles(cmd)
	if err != nil {
		return err
	}
	if err := inst.claim(ctx, cmd); err != nil {
		return err
	}
	for name, value := range inst.Settings {
		cmd.Args = append(cmd.Args, "-c", name+"="+value)
	}
	how := fast
	if inst.Temporary {
		how = immediate
	}
	cmd.Cancel = func() error { return stopServer(inst.BinDir, cmd.Process.Pid, how) }
	cmd.WaitDelay = 2 * time.Minute
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	endWithParent(cmd.SysProcAttr)
	return cmd.Run()
}
