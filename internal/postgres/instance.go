package postgres

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// rootFolder is a working directory that any account can enter and nobody removes.
const rootFolder = string(filepath.Separator)

// instance is all that is needed to run PostgreSQL's programs on one cluster.
type instance struct {
	home    home
	binDir  string
	account account
}

// command prepares one of PostgreSQL's programs, deaf to the user's PG variables and language.
func (a account) command(ctx context.Context, binDir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(binDir, program), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(v), "=")
		return !slices.Contains([]string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "TEMP"}, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "TZ=UTC")
	cmd.Dir = rootFolder
	cmd.SysProcAttr = a.attributes()
	return cmd
}

// onData prepares a program that works on a data folder. The caller closes its files.
func (inst instance) onData(ctx context.Context, dataDir, program string, args ...string) (*exec.Cmd, error) {
	cmd := inst.account.command(ctx, inst.binDir, program, args...)
	path, err := inst.account.share(cmd, dataDir)
	cmd.Env = append(cmd.Env, "PGDATA="+path)
	return cmd, err
}

func (inst instance) run(ctx context.Context, dataDir, input, program string, args ...string) error {
	cmd, err := inst.onData(ctx, dataDir, program, args...)
	defer closeFiles(cmd)
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &complaint
	err = cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case strings.Contains(complaint.String(), "could not look up effective user ID"):
		return fmt.Errorf("%s runs only for a user id that has a name in /etc/passwd, and this one has none. "+
			"Run as a user who has, add a line for this one, or set DATABASE_URL to a server of your own", program)
	default:
		return fmt.Errorf("%s in %s: %w: %s", cmd.Path, inst.home, err, bytes.TrimSpace(complaint.Bytes()))
	}
}

func closeFiles(cmd *exec.Cmd) {
	for _, f := range cmd.ExtraFiles {
		_ = f.Close()
	}
}
