package listfile_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

type pairs = map[string]string

func fileOf(text string) listfile.File {
	return listfile.File{Data: strings.NewReader(text), Size: int64(len(text))}
}

func contentOf(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

func sample(tb testing.TB, name string) string {
	tb.Helper()
	return contentOf(tb, filepath.Join("..", "..", "testdata", name))
}

// readCase is a file and what must come of it: entries, or a complaint.
type readCase struct {
	name    string
	file    string
	mapping listfile.Mapping
	last    listfile.Mapping
	locale  string
	want    string // as show writes them
	note    string // part of a note
	problem string // part of the error or of a fault
}

func runCases(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			input, err := listfile.Read(t.Context(), fileOf(c.file), listfile.Options{Mapping: c.mapping, Last: c.last, DefaultLocale: c.locale})
			problem := ""
			if err != nil {
				problem = err.Error()
				if refusal, ok := errors.AsType[*refdata.Error](err); !ok || refusal.Code != refdata.ErrInvalid || len(refusal.Faults) == 0 {
					t.Fatalf("%v is not a refusal with faults", err)
				}
			} else if len(input.File.Faults) > 0 {
				problem = fmt.Sprint(input.File.Faults)
			}
			if c.problem != "" || problem != "" {
				if c.problem == "" || !strings.Contains(problem, c.problem) {
					t.Fatalf("the complaint is %q, want %q", problem, c.problem)
				}
				return
			}
			if got := show(input.Codes); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if notes := strings.Join(input.File.Notes, "\n"); !strings.Contains(notes, c.note) {
				t.Errorf("the notes are %q, want %q", notes, c.note)
			}
		})
	}
}

// show writes entries in short: "A en=Apple parent=∅; B …", with ∅ for null.
func show(entries []refdata.Entry) string {
	var lines []string
	for _, e := range entries {
		line := e.Code
		for _, label := range e.Labels {
			line += showField(label.Locale, label.Label) + showField(label.Locale+"~", label.Description)
		}
		line += showField("parent", e.Parent) + showField("from", e.ValidFrom) + showField("to", e.ValidTo) +
			showField("sort", e.SortOrder) + showField("meta", e.Metadata)
		if e.Deprecated {
			line += " deprecated"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func showField[T any](name string, field patch.Field[T]) string {
	if value, ok := field.Get(); ok {
		return fmt.Sprintf(" %s=%v", name, value)
	} else if field.IsNull() {
		return " " + name + "=∅"
	}
	return ""
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// asUTF16 is text as Excel's "Unicode Text" saves it.
func asUTF16(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}
