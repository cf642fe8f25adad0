package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/joho/godotenv"
)

// environment gives a flag that is not on the command line the value of its
// setting: from the environment, else from the .env file. An empty value means the default.
type environment struct {
	file map[string]string
}

func (*environment) Validate(*kong.Application) error { return nil }

func (e *environment) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	name := flag.Tag.Get("setting")
	if name == "" {
		return nil, nil
	}
	value, set := os.LookupEnv(name)
	if !set {
		value = e.file[name]
	}
	if value == "" {
		return nil, nil
	}
	// Kong's own complaint would name only the flag.
	trial := reflect.New(flag.Target.Type()).Elem()
	scanner := kong.Scan().PushTyped(value, kong.FlagValueToken)
	if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scanner}, trial); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if flag.Enum != "" && !flag.EnumMap()[value] {
		return nil, fmt.Errorf("%s is %q, want one of %s", name, value, flag.Enum)
	}
	return value, nil
}

// BeforeResolve is a hook of kong's: it reads the .env file once the flags are known.
func (*commandLine) BeforeResolve(ctx *kong.Context, e *environment) error {
	var named string
	for _, flag := range ctx.Flags() {
		if flag.Name == "env-file" {
			named, _ = ctx.FlagValue(flag).(string)
		}
	}
	path := cmp.Or(named, ".env")
	if info, err := os.Stat(path); named == "" && (errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()) {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	e.file, err = godotenv.UnmarshalBytes(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if err != nil {
		// The library's error quotes the file, passwords and all.
		return fmt.Errorf("%s cannot be read: it must be UTF-8, each line NAME=value or a # comment, and each quotation mark closed", path)
	}
	return nil
}

func describeFlag(value *kong.Value) string {
	if name := value.Tag.Get("setting"); name != "" {
		return fmt.Sprintf("%s ($%s).", strings.TrimSuffix(value.Help, "."), name)
	}
	return value.Help
}
