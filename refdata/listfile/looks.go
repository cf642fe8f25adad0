package listfile

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// This file judges single cells and rows by their looks.

// shapeOf abstracts a cell so that the codes of one list come out alike: "01.1"
// and "12.34" are 9.9, "AD-02" is AA-9, and "Kode" is Aa. Up to four capitals keep their count.
func shapeOf(text string) string {
	const longest = 24
	var shape []byte
	for i, r := range text {
		class := classOf(r)
		switch n := len(shape); {
		case i > longest:
			return string(shape)
		case n == 0, shape[n-1] != class, class == 'A' && !strings.HasSuffix(string(shape), "AAAA"):
			shape = append(shape, class)
		}
	}
	return string(shape)
}

func classOf(r rune) byte {
	switch {
	case unicode.IsDigit(r):
		return '9'
	case unicode.IsUpper(r):
		return 'A'
	case unicode.IsLower(r):
		return 'a'
	case unicode.IsLetter(r):
		return 'L'
	case unicode.IsSpace(r):
		return ' '
	case r > unicode.MaxASCII:
		return '?'
	}
	return byte(r)
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// looksLikeCode is true of what has no space, and a digit or only capitals.
func looksLikeCode(text string) bool {
	shape := shapeOf(text)
	return !strings.Contains(shape, " ") && (strings.Contains(shape, "9") || strings.Contains(shape, "A") && !strings.Contains(shape, "a"))
}

// A role is what a word in a header says of its column.
type role int

const (
	noRole role = iota
	otherRole
	codeRole
	labelRole
)

// headerWords are frequent in the headers of code lists, and rare as their codes.
var headerWords = func() map[string]role {
	words := map[string]role{}
	for role, list := range map[role]string{
		codeRole: "code codes cd kode kd kod kód codigo código codice id key identifier iso notation abbreviation " +
			"schlüssel код 代码 编码 代碼 コード 코드 mã رمز",
		labelRole: "name names nm label title display description desc descr text caption meaning nama uraian deskripsi " +
			"nom libellé libelle intitulé nombre descripción descripcion nome descrição descrizione naam omschrijving " + //nolint:misspell // Spanish
			"bezeichnung nazwa название наименование 名称 名稱 名前 명칭 tên اسم",
		otherRole: "number nr value parent status level type category definition notes remarks country currency " +
			"ket keterangan string varchar integer",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = role
		}
	}
	return words
}()

// wordPattern splits at capitals too: SUCode is SU and Code.
var wordPattern = regexp.MustCompile(`\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}]+|\p{Lu}+\b`)

var (
	wordBreaks = regexp.MustCompile(`[_\d]+`)
	isoAlpha   = regexp.MustCompile(`(?i)alpha[ _-]?\d`)
)

// roleOf finds the telling word of a short name, the last if there are several.
// alone says that the name is only that word.
func roleOf(name string) (found role, alone bool) {
	const longestName, mostWords = 60, 5
	if len(name) > longestName {
		return noRole, false
	}
	if found := headerWords[strings.ToLower(bare(name))]; found != noRole {
		return found, true
	}
	if isoAlpha.MatchString(name) {
		return codeRole, false
	}
	words := wordPattern.FindAllString(wordBreaks.ReplaceAllString(name, " "), -1)
	if len(words) > mostWords {
		return noRole, false
	}
	for _, word := range words {
		if role := headerWords[strings.ToLower(word)]; role > otherRole || found == noRole {
			found = role
		}
	}
	return found, false
}

// filledCells returns a row's cells that are not blank, trimmed.
func filledCells(r table.Row) (cells []string) {
	for column := range r.Cells {
		if cell := r.Cell(column); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

// numbersColumns is true of 1, 2, 3 and (1), (2), (3), which a spreadsheet may turn into -1, -2, -3.
func numbersColumns(r table.Row) bool {
	cells := filledCells(r)
	for i, cell := range cells {
		if strings.Trim(cell, "()[]-.") != strconv.Itoa(i+1) {
			return false
		}
	}
	return len(cells) > 1
}

var bracketed = regexp.MustCompile(`^(\(.*\)|\[.*\]|[-=_]{3,})$`)

// givesUnits is true of a row such as (text), (kg), and of a rule under the header.
func givesUnits(r table.Row) bool {
	cells := filledCells(r)
	for _, cell := range cells {
		if !bracketed.MatchString(cell) {
			return false
		}
	}
	return len(cells) > 1
}
