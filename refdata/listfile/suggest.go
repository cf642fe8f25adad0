package listfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// suggestedColumns bounds those that are looked at for a code and a label.
const suggestedColumns = 200

// profile is what the first rows show of one column.
type profile struct {
	name                             string
	role                             role
	alone                            bool // its name is only a header's word
	filled, distinct                 float64
	codeLike, short, wordy, unspaced float64 // shares of the filled cells
}

func (p plan) profiles(rows head) (all []profile) {
	for place, name := range p.header.names[:min(len(p.header.names), suggestedColumns)] {
		var cells []string
		for _, r := range rows {
			if r.Cell(place) != "" && r.Kind(place) == table.Plain {
				cells = append(cells, r.Cell(place))
			}
		}
		if name == "" || len(cells) == 0 || p.Implied[name] || len(p.header.matches(name)) != 1 {
			continue
		}
		share := func(test func(string) bool) float64 {
			return float64(len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !test(cell) }))) / float64(len(cells))
		}
		found := profile{
			name: name, filled: float64(len(cells)) / float64(len(rows)),
			codeLike: share(looksLikeCode),
			short:    share(func(cell string) bool { return len(cell) <= 4 && hasLetter(cell) }),
			wordy:    share(func(cell string) bool { return hasLetter(cell) && !looksLikeCode(cell) }),
			unspaced: share(func(cell string) bool { return !strings.Contains(cell, " ") }),
		}
		found.role, found.alone = roleOf(name)
		found.distinct = float64(len(slices.Compact(slices.Sorted(slices.Values(cells))))) / float64(len(cells))
		all = append(all, found)
	}
	return all
}

func (c profile) bonus(wanted role) float64 {
	return float64(btoi(c.role == wanted)) + float64(btoi(c.role == wanted && c.alone))/4
}

var (
	rowNumber      = regexp.MustCompile(`(?i)(^|[ _.@])(no|nr|seq|id)\.?$`)
	languageSuffix = regexp.MustCompile(`[_.]([a-zA-Z]{2})$`)
)

func (c profile) asCode() float64 {
	isRowNumber := rowNumber.MatchString(c.name) && c.short < 0.5
	return c.filled * c.unspaced * (c.distinct + c.codeLike/2 + c.short/4 + c.bonus(codeRole) - float64(btoi(isRowNumber))/2)
}

// asLabel favours a name that starts as that of the code does, such as CcyNm
// beside Ccy, and one that ends in the set's language over one that ends in another.
func (c profile) asLabel(code, locale string) float64 {
	isKin := code != "" && strings.HasPrefix(table.Fold(c.name), table.Fold(code))
	score := c.distinct + c.bonus(labelRole) + float64(btoi(isKin))
	if suffix := languageSuffix.FindStringSubmatch(c.name); suffix != nil {
		score += float64(btoi(strings.EqualFold(suffix[1], table.BaseLanguage(locale)))) - 0.5
	}
	return c.filled * (c.wordy + 0.1) * score
}

// best returns the name of the column that scores highest, the first of near equals.
func best(columns []profile, score func(profile) float64) (name string) {
	const margin = 0.05
	highest := 0.0
	for _, c := range columns {
		if s := score(c); s > highest+margin {
			name, highest = c.name, s
		}
	}
	return name
}

// levelsAmong finds neighbouring columns of codes of which each row fills one.
func levelsAmong(columns []profile) (levels []string) {
	filled := 0.0
	for _, c := range columns {
		if c.codeLike > 0.9 && c.filled < 0.9 {
			levels = append(levels, c.name)
			filled += c.filled
		} else if len(levels) > 0 {
			break
		}
	}
	if len(levels) < 2 || filled < 0.95 || filled > 1.001 {
		return nil
	}
	return levels
}

// suggestion is the plan with a code and a label chosen by the looks of the first
// rows. It is only ever offered, never applied.
func (p plan) suggestion() (plan, bool) {
	if p.mapping.isComplete() || len(p.header.names) == 0 || p.header.check(p.mapping) != nil {
		return p, false
	}
	rows := p.sample
	if p.Columns != nil {
		rows, _ = readHead(p.Table, 0) // reading the file meets the error again
	}
	columns := p.profiles(rows)
	p.takeNameForCode(columns)
	dropUsed := func() {
		used := p.header.used(Mapping{Code: p.mapping.Code, Levels: p.mapping.Levels, Label: p.mapping.Label, Parent: p.mapping.Parent})
		columns = slices.DeleteFunc(columns, func(c profile) bool { return used[c.name] })
	}
	dropUsed()
	if !p.mapping.hasCode() && !p.mapping.hasParent() {
		p.mapping.Levels = levelsAmong(columns)
	}
	if !p.mapping.hasCode() {
		p.mapping.Code = best(columns, profile.asCode)
	}
	dropUsed()
	if len(p.mapping.Label) == 0 && !p.mapping.isPartialFields() {
		if label := best(columns, func(c profile) float64 { return c.asLabel(p.mapping.Code, p.defaultLocale) }); label != "" {
			p.mapping.Label = map[string]string{p.defaultLocale: label}
		} else {
			p.mapping.BlankLabel = BlankLabelCode
		}
	}
	return p, p.checkComplete() == nil
}

// takeNameForCode serves the lists that call their code "name" and their label "description".
func (p *plan) takeNameForCode(columns []profile) {
	name := p.mapping.Label[p.defaultLocale]
	if !p.mapping.hasCode() && len(p.mapping.Description) > 0 && name != "" && best(columns, profile.asCode) == name {
		p.mapping.Code, p.mapping.Label, p.mapping.Description = name, p.mapping.Description, nil
	}
}

// refusal is the misfit, with the mapping that would get past it. If tried, that
// mapping is first tried on the whole file, so that it has all that the file needs.
func (p plan) refusal(tried bool) refdata.Fault {
	fault := *p.misfit
	suggested, ok := p.suggestion()
	if !ok {
		return fault
	}
	fix := suggested.mapping
	if tried {
		if trial, err := suggested.read(); err == nil {
			fix = trial.mapping.With(trial.repeatFix)
		}
	}
	if len(p.UnreadLists) == 0 {
		fix.Sheet = ""
	}
	fault.Fix = fix.asFix()
	return fault
}
