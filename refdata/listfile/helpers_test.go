package listfile_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	fixed   bool   // want comes only after the refusal's fix is applied
	account string // as showAccount writes it, if it matters
	schema  refdata.JSON
}

func runCases(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			opts := listfile.Options{Mapping: c.mapping, Last: c.last, DefaultLocale: c.locale, Schema: c.schema}
			if c.fixed {
				opts.Mapping = opts.Mapping.With(fixFor(t, c.file, opts))
			}
			input, err := listfile.Read(t.Context(), fileOf(c.file), opts)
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
			checkAccountAddsUp(t, input.File.Account)
			if got := showAccount(input.File.Account); c.account != "" && got != c.account {
				t.Errorf("the account is %q, want %q", got, c.account)
			}
		})
	}
}

// fixFor is the mapping that the refusal of a file offers.
func fixFor(t *testing.T, file string, opts listfile.Options) listfile.Mapping {
	t.Helper()
	input, err := listfile.Read(t.Context(), fileOf(file), opts)
	if err == nil {
		err = &refdata.Error{Faults: slices.Concat(input.File.Faults, input.File.Advice)}
	}
	return offeredFix(t, err)
}

func offeredFix(t *testing.T, err error) listfile.Mapping {
	t.Helper()
	refusal, ok := errors.AsType[*refdata.Error](err)
	if !ok || len(refusal.Faults) == 0 || refusal.Faults[0].Fix == "" {
		t.Fatalf("got %v, want a refusal with a fix", err)
	}
	fix, err := listfile.ParseMapping([]byte(refusal.Faults[0].Fix))
	check(t, err)
	return fix
}

func checkAccountAddsUp(t *testing.T, account *refdata.Account) {
	t.Helper()
	rows := account.Codes
	for _, group := range account.Others {
		rows += group.Count
	}
	if rows != account.Rows {
		t.Errorf("of %d rows, %d are accounted for: %+v", account.Rows, rows, account)
	}
}

// showAccount writes an account in short: "2 codes; header [1]; columns [note]".
func showAccount(account *refdata.Account) string {
	parts := []string{fmt.Sprint(account.Codes, " codes")}
	for _, group := range account.Others {
		parts = append(parts, fmt.Sprint(group.Fate, " ", group.Rows))
	}
	if len(account.UnreadColumns) > 0 {
		parts = append(parts, fmt.Sprint("columns ", account.UnreadColumns))
	}
	if len(account.UnreadLists) > 0 {
		parts = append(parts, fmt.Sprint("lists ", account.UnreadLists))
	}
	return strings.Join(parts, "; ")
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
		if heading, _ := e.Heading.Get(); heading {
			line += " heading"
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
