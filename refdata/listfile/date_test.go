package listfile_test

import (
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/listfile"
)

func dated(rows ...string) string {
	return "code|name|valid_from|valid_to\nA|a|" + strings.Join(rows, "\nA|a|") + "\n"
}

func TestSpellingsOfDates(t *testing.T) {
	var cases []readCase
	for want, spellings := range map[string][]string{
		"2026-07-21": {
			"2026-07-21", "2026/7/21", "2026.07.21", "20260721", "21/07/2026", "7/21/2026", "21.7.2026", "21-Jul-2026", "21 JULY 2026",
			"July 21st, 2026", "Tuesday, July 21, 2026", "21 Juli 2026", "2026年7月21日", "2026-07-21 00:00:00", "7/21/2026 12:00 AM",
			"2026-07-21T00:00:00", "2026-07-21T00:00:00.000", "2026-07-21T00:00",
		},
		"2026-07-07":               {"07/07/2026"},
		"2026-07":                  {"2026-07", "7/2026", "Jul 2026", "2026/7"},
		"2026-07-21T20:30:00.000":  {"2026-07-21 20:30", "7/21/2026 8:30:00 PM"},
		"2026-07-21T01:00:00.000Z": {"2026-07-21T08:00:00+07:00", "2026-07-21 08:00:00+07", "21 Jul 2026 01:00:00 GMT"},
		"2026-07-20T17:00:00.000Z": {"2026-07-21T00:00:00+07:00", "2026-07-21T00:00+07:00"},
		"∅":                        {"", "-", "N/A", "NULL"},
	} {
		for _, text := range spellings {
			cases = append(cases, readCase{name: text, file: dated(text + "|" + text), want: "A en=a from=" + want + " to=" + want})
		}
	}
	for text, want := range (pairs{
		"1989 to 1990": "from=1989 to=1990", "1989-1990": "from=1989 to=1990", "1989–1990": "from=1989 to=1990",
		"1990-07 to 1990-09": "from=1990-07 to=1990-09", "13/1/2020 - 14/2/2020": "from=2020-01-13 to=2020-02-14",
	}) {
		cases = append(cases, readCase{name: text, file: dated(text + "|" + text), want: "A en=a " + want})
	}
	for text, problem := range (pairs{
		"2026-02-30": "is not a date", "31/31/2026": "is not a date", "soon": "is not a date", "before 2026": "is not a date",
		"2026-07-21 25:00": "is not a date", "21/07/26": "century", "45293": "day number", "1-12-2026 to 7": "is not a date",
	}) {
		cases = append(cases, readCase{name: text, file: dated(text + "|"), problem: problem})
	}
	runCases(t, cases)
}

func TestDayFirstOrMonthFirst(t *testing.T) {
	dayFirst := listfile.Mapping{DateOrder: listfile.DayFirst}
	runCases(t, []readCase{
		{name: "unsettled", file: dated("01/02/2026|", "2026-03-25|"), problem: `row 2: valid_from: "01/02/2026" could be day-first or month-first`},
		{name: "by a later row", file: dated("01/02/2026|", "13/02/2026|"), want: "A en=a from=2026-02-01 to=∅; A en=a from=2026-02-13 to=∅", note: "day-first"},
		{name: "by the other column", file: dated("01/13/2026|03/04/2026"), want: "A en=a from=2026-01-13 to=2026-03-04", note: "month-first"},
		{name: "both kinds", file: dated("13/01/2026|", "01/13/2026|", "01/02/2026|"), problem: "dates of both kinds"},
		{name: "given", file: dated("01/02/2026|2026-03-04"), mapping: dayFirst, want: "A en=a from=2026-02-01 to=2026-03-04"},
		{name: "given wrongly", file: dated("01/13/2026|"), mapping: dayFirst, problem: "is not a day-first date"},
	})
}
