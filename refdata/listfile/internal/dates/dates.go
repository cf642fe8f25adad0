// Package dates reads dates as people and spreadsheets write them. Only listfile imports it.
package dates

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/acuan/acuan/refdata"
)

// Reading is what a date's text means in either order: the same where the
// order does not matter, and zero where the text is no date in that order.
type Reading struct{ DayFirst, MonthFirst refdata.Date }

var (
	dateRange = regexp.MustCompile(`(?i)^(.+?)(?:\s+(?:to|until|-)\s+|\s*(?:–|—|\.\.)\s*)(.+)$|^(\d{4})[-/](\d{4})$|^(\d{4}-[\d-]+)/(\d{4}-[\d-]+)$`)
	clockTime = regexp.MustCompile(`(?i)^(.+?)(?:T|,?\s+(?:at\s+)?)(\d{1,2}):(\d\d)(:\d\d(?:[.,]\d+)?)?\s*(am|pm)?\s*(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$`)
	ordinal   = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	dateParts = regexp.MustCompile(`\d+|\pL+`)

	errNotDate   = errors.New("is not a date such as 2026-07-01, 1 July 2026, 2026-07 or 2026")
	errShortYear = errors.New("has no four-digit year, so its century is unknown: write it as YYYY-MM-DD")
	errSerial    = errors.New("looks like a spreadsheet's day number: format the column as dates and save the file again")
)

// Parse reads a date. Of a range it gives the start or, for an end, the end.
func Parse(text string, isEnd bool) (Reading, error) {
	const longest = 100
	if len(text) > longest {
		return Reading{}, fmt.Errorf("%.40q %w", text, errNotDate)
	}
	spaced := strings.Join(strings.Fields(text), " ")
	r, err := parseSingleDate(spaced)
	if err == nil {
		return r, nil
	}
	if ends := dateRange.FindStringSubmatch(spaced); ends != nil {
		first, firstErr := parseSingleDate(ends[1] + ends[3] + ends[5])
		last, lastErr := parseSingleDate(ends[2] + ends[4] + ends[6])
		err = cmp.Or(firstErr, lastErr)
		switch {
		case err == nil && isEnd:
			return last, nil
		case err == nil:
			return first, nil
		}
	}
	return Reading{}, fmt.Errorf("%.40q %w", text, err)
}

func parseSingleDate(text string) (Reading, error) {
	// What may be midnight is left to cutClock.
	if date, err := refdata.ParseDate(text); err == nil && (!strings.Contains(text, "T00:00") || strings.HasSuffix(text, "Z")) {
		return Reading{DayFirst: date, MonthFirst: date}, nil
	}
	text, clock := cutClock(text)
	dayFirst, monthFirst, err := isoDays(text)
	if err != nil {
		return Reading{}, err
	}
	var r Reading
	r.DayFirst, _ = refdata.ParseDate(dayFirst + clock)
	r.MonthFirst, _ = refdata.ParseDate(monthFirst + clock)
	if r == (Reading{}) {
		return r, errNotDate
	}
	return r, nil
}

// cutClock takes the time of day off a date and returns it in ISO 8601.
// Midnight without a zone is how databases and spreadsheets write a bare day.
func cutClock(text string) (date, clock string) {
	parts := clockTime.FindStringSubmatch(text)
	if parts == nil {
		return text, ""
	}
	hour, _ := strconv.Atoi(parts[2])
	if half := strings.ToLower(parts[5]); half == "pm" && hour < 12 {
		hour += 12
	} else if half == "am" && hour == 12 {
		hour = 0
	}
	zone := parts[6]
	if zone != "" && unicode.IsLetter(rune(zone[0])) {
		zone = "Z"
	}
	if hour == 0 && zone == "" && strings.Trim(parts[3]+parts[4], "0:.,") == "" {
		return parts[1], ""
	}
	return parts[1], fmt.Sprintf("T%02d:%s%s%s", hour, parts[3], cmp.Or(parts[4], ":00"), zone)
}

// isoDays respells a day or month as ISO 8601 in both orders, valid or not.
func isoDays(text string) (dayFirst, monthFirst string, err error) {
	var shape string // a letter for each part: Y for a year, n for a small number, M for a month's name
	var parts []string
	for _, part := range dateParts.FindAllString(ordinal.ReplaceAllString(strings.ToLower(text), "$1"), -1) {
		isNumber := part[0] <= '9'
		switch {
		case isNumber && len(part) <= 2:
			shape += "n"
			parts = append(parts, strings.Repeat("0", 2-len(part))+part)
		case isNumber && len(part) == 4:
			shape += "Y"
			parts = append(parts, part)
		case isNumber && len(part) == 8:
			shape += "Ynn"
			parts = append(parts, part[:4], part[4:6], part[6:])
		case isNumber && len(part) == 5 && part == text:
			return "", "", errSerial
		case monthNumbers[part] != 0:
			shape += "M"
			parts = append(parts, fmt.Sprintf("%02d", monthNumbers[part]))
		case !fillerWords[part]:
			return "", "", errNotDate
		}
	}
	join := func(order ...int) string {
		picked := make([]string, len(order))
		for i, place := range order {
			picked[i] = parts[place]
		}
		return strings.Join(picked, "-")
	}
	switch shape {
	case "nnY":
		return join(2, 1, 0), join(2, 0, 1), nil
	case "Ynn", "YMn":
		dayFirst = join(0, 1, 2)
	case "nMY":
		dayFirst = join(2, 1, 0)
	case "MnY":
		dayFirst = join(2, 0, 1)
	case "Yn", "YM":
		dayFirst = join(0, 1)
	case "nY", "MY":
		dayFirst = join(1, 0)
	case "nnn", "nMn", "Mnn", "Mn", "nM":
		return "", "", errShortYear
	default:
		return "", "", errNotDate
	}
	return dayFirst, dayFirst, nil
}

// monthNumbers has the months in English and Indonesian, in full and short.
var monthNumbers = func() map[string]int {
	numbers := map[string]int{"sept": 9, "agt": 8}
	indonesian := strings.Fields("januari februari maret april mei juni juli agustus september oktober november desember")
	for i, local := range indonesian {
		for _, name := range []string{local, strings.ToLower(time.Month(i + 1).String())} {
			numbers[name], numbers[name[:3]] = i+1, i+1
		}
	}
	return numbers
}()

// fillerWords add nothing to a date: weekdays, and the marks of 2026年7月1日.
var fillerWords = func() map[string]bool {
	words := map[string]bool{"of": true, "年": true, "月": true, "日": true}
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		words[name], words[name[:3]] = true, true
	}
	return words
}()
