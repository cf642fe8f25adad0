package listfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

func (c profile) bonus(wanted role) float64 {
	return float64(btoi(c.role == wanted)) + float64(btoi(c.role == wanted && c.alone))/4
}

var (
	rowNumber      = regexp.MustCompile(`(?i)(^|[ _.@])(no|nr|seq|id)\.?$`)
	languageSuffix = regexp.MustCompile(`[_.]([a-zA-Z]{2})$`)
)

// asCode favours a column that gives every row a value of its own.
func (c profile) asCode() float64 {
	if c.filled <= 0.5 {
		return 0
	}
	isRowNumber := rowNumber.MatchString(c.name) && c.short < 0.5
	score := c.filled * c.unspaced * (c.distinct + c.codeLike/2 + c.short/4 + c.bonus(codeRole) - float64(btoi(isRowNumber))/2)
	if c.filled*c.distinct < 0.999 && (c.role != codeRole || !c.alone) {
		return 0.6 * score
	}
	return score
}

// asLabel favours a name that starts as that of the code does, such as CcyNm
// beside Ccy, and one that ends in the set's language over one that ends in another.
func (c profile) asLabel(code, locale string) float64 {
	if c.filled < 0.5 {
		return 0
	}
	isKin := code != "" && strings.HasPrefix(table.Fold(c.name), table.Fold(code))
	score := c.distinct + (1-c.unspaced)/2 + c.bonus(labelRole) + float64(btoi(isKin))
	if suffix := languageSuffix.FindStringSubmatch(c.name); suffix != nil {
		score += float64(btoi(strings.EqualFold(suffix[1], table.BaseLanguage(locale)))) - 0.5
	}
	return c.filled * (c.wordy + c.lettered/10) * score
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

// suggestion is the plan with a code and a label chosen by the looks of its
// rows. It is only ever offered, never applied.
func (p plan) suggestion(sampling bool) (plan, bool) {
	if p.checkComplete() == nil || len(p.header.names) == 0 || p.header.check(p.mapping) != nil {
		return p, false
	}
	rows := p.sample
	if p.Columns != nil {
		rows, _ = readHead(p.Table, 0) // reading the file meets the error again
	}
	columns := p.profiles(rows)
	if !sampling && len(columns) > 0 {
		p.recount(columns)
	}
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

// takeNameForCode serves the lists that call their code "name", and perhaps their label "description".
func (p *plan) takeNameForCode(columns []profile) {
	name := p.mapping.Label[p.defaultLocale]
	holdsCodes := func(c profile) bool {
		return c.name == name && (c.codeLike > 0.9 && c.unspaced == 1 || len(p.mapping.Description) > 0)
	}
	if !p.mapping.hasCode() && slices.ContainsFunc(columns, holdsCodes) && best(columns, profile.asCode) == name {
		p.mapping.Code, p.mapping.Label, p.mapping.Description = name, p.mapping.Description, nil
	}
}
