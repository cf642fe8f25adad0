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
	Home      home
	BinDir    string
	Account   account
	SocketDir string
	Settings  map[string]string
	Temporary bool
}

// command prepares one of PostgreSQL's programs, deaf to the user's PG variables and language.
func (a account) command(ctx context.Context, binDir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(binDir, program), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(v), "=")
		return !slices.Contains([]string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "TEMP"}, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "TZ=UTC")
	cmd.Dir, cmd.SysProcAttr = rootFolder, a.attributes()
	return cmd
}

// onData prepares a program that works on a data folder. The caller closes its files.
func (inst instance) onData(ctx context.Context, dataDir, program string, args ...string) (*exec.Cmd, error) {
	cmd := inst.Account.command(ctx, inst.BinDir, program, args...)
	path, err := inst.Account.share(cmd, dataDir)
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
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("%s in %s: %w: %s", cmd.Path, inst.Home, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}

func closeFiles(cmd *exec.Cmd) {
	for _, f := range cmd.ExtraFiles {
		_ = f.Close()
	}
}
