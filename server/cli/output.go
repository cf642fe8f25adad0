package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata"
)

const maxFaultsShown = 100

// show prints data as JSON or, without --json, has describe print it for a person.
func show[T any](p *program, data T, describe func(*printer)) error {
	if !p.settings.JSON {
		return printTo(p.stdout, describe)
	}
	p.printedJSON = true
	text, err := wire.Marshal(data)
	if err == nil {
		_, err = p.stdout.Write(append(text, '\n'))
	}
	return err
}

// A printer writes lines and tables in which values stay text.
type printer struct{ table *tabwriter.Writer }

func printTo(w io.Writer, describe func(*printer)) error {
	buffer := bufio.NewWriter(w)
	out := &printer{tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)}
	describe(out)
	return cmp.Or(out.table.Flush(), buffer.Flush())
}

// line is Printf with a line break, and with its strings made plain.
func (out *printer) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = plain(text)
		}
	}
	fmt.Fprintf(out.table, format+"\n", args...)
}

// row is a line whose cells line up with those of the rows around it.
func (out *printer) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = plain(cell)
	}
	fmt.Fprintln(out.table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// plain spells out the characters that could drive a terminal, forge a line or reorder one.
func plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// instant is a time in UTC, or "" for none. It is never a bare day, which would
// be read in a set's own zone and, as an end, include that day.
func instant(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.999Z")
}

// explain tells a person on stderr why the command failed.
func (p *program) explain(err error) {
	_ = printTo(p.stderr, func(out *printer) {
		refusal, ok := errors.AsType[*refdata.Error](err)
		if !ok || len(refusal.Faults) == 0 {
			for line := range strings.SplitSeq(p.app.Name+": "+err.Error(), "\n") {
				out.line("%s", line)
			}
			return
		}
		shown := refusal.Faults[:min(len(refusal.Faults), maxFaultsShown)]
		total := max(refusal.FaultCount, len(refusal.Faults))
		out.line("%s: nothing was changed, because of %s:", p.app.Name, plural(total, "fault"))
		for _, fault := range shown {
			out.line("  %s", describeFault(fault))
		}
		if total > len(shown) {
			out.line("  and %d more", total-len(shown))
		}
		if flags := fixFlags(refusal.Faults); flags != "" {
			out.line("If it is right for this file, try again with: %s", flags)
		}
	})
}

func (p *program) printJSONError(err error) error {
	type failure struct {
		Code       refdata.ErrorCode `json:"code"`
		Message    string            `json:"message"`
		Faults     []refdata.Fault   `json:"faults"`
		FaultCount int               `json:"faultCount"`
	}
	f := failure{Code: "FAILED", Message: strings.ToValidUTF8(err.Error(), "\uFFFD")}
	if refusal, ok := errors.AsType[*refdata.Error](err); ok {
		f.Code, f.Faults, f.FaultCount = refusal.Code, refusal.Faults, refusal.FaultCount
	}
	return show(p, map[string]failure{"error": f}, nil)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
