package postgres

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tether ends the server when its last user has gone, however that user ends.
//
// The server's processes are in a named job, to which each user holds a handle.
// Windows ends them when the last handle is closed.
type tether struct{ job windows.Handle }

func holdTether(h home) (*tether, error) {
	// One folder can have many paths, and must have one job.
	folder, err := filepath.EvalSymlinks(string(h))
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf(`Global\acuan-postgres-%x`, sha256.Sum256([]byte(strings.ToLower(folder))))
	job, err := windows.CreateJobObject(nil, windows.StringToUTF16Ptr(name)) // opens the job if it exists
	if err != nil {
		return nil, fmt.Errorf("open the server's job: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up the server's job: %w", err), windows.CloseHandle(job))
	}
	return &tether{job: job}, nil
}

func (t *tether) release() { _ = windows.CloseHandle(t.job) }

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64 // times
	_, _            uint32   // page faults, and all processes so far
	activeProcesses uint32
	_               uint32 // terminated processes
}

// serverRuns reports whether any process of a server is left.
func (t *tether) serverRuns() bool {
	var counts jobAccounting
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&counts)), uint32(unsafe.Sizeof(counts)), nil)
	return err == nil && counts.activeProcesses > 0
}

// start runs the server's command in the job, out of the reach of Ctrl-C.
func (t *tether) start(cmd *exec.Cmd, _ serverOptions) error {
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	if err := cmd.Start(); err != nil {
		return err
	}
	var assignErr error
	err := cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(t.job, windows.Handle(process))
	})
	if err != nil || assignErr != nil {
		return errors.Join(err, assignErr, cmd.Process.Kill())
	}
	return nil
}

func signalServer(h home, pid int, how shutdown) error {
	a, err := h.readAccess()
	if err != nil {
		return err
	}
	return exec.Command(filepath.Join(a.BinDir, "pg_ctl"), "kill", string(how), strconv.Itoa(pid)).Run()
}
