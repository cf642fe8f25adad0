package redisstore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/redis/rueidis"
)

// programKey names the program that uses the default prefix. No record's key has this form.
const programKey = DefaultPrefix + "program"

// program is the same for all nodes and versions of a service: the import path of its main package.
var program = programName()

func programName() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Path == "command-line-arguments" { // built from a list of files
		return filepath.Base(os.Args[0])
	}
	return info.Path
}

// reserveDefaultPrefix refuses a second program, since each would replay the other's answers
// in place of doing its own work. Tests are no service, and neither reserve it nor are refused.
func reserveDefaultPrefix(ctx context.Context, client rueidis.Client, config Config) error {
	if strings.HasSuffix(program, ".test") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	// A Redis that is full refuses this write, but must go on serving replays.
	client.Do(ctx, client.B().Set().Key(programKey).Value(program).Nx().Build())
	first, err := client.Do(ctx, client.B().Get().Key(programKey).Build()).ToString()
	switch {
	case rueidis.IsRedisNil(err):
		return nil
	case err != nil:
		return fmt.Errorf("redisstore: reading %s: %w", programKey, err)
	case first != program:
		return fmt.Errorf("redisstore: the program %q keeps its keys under the default prefix of this Redis, and this is %q; "+
			"set Config.Prefix to one of its own, or to redisstore.DefaultPrefix if the two are one service", first, program)
	}
	return nil
}
