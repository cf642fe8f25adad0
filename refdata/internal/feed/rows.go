package feed

import (
	"encoding/binary"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/reftype"
)

// Rows travel as two streams: all their text, and numbers. Each field is written
// against that of the row before, since most repeat. A reader's strings are then
// slices of one allocation, which is what makes a cold start quick (benchmark row S16).

// A coder writes a field, or reads it.
type coder interface {
	number(value *int64, before int64)
	text(value *string, before string)
	id(value *uuid.UUID, before uuid.UUID)
	sortOrder(value *int32)
	flag(value *bool)
	// labels codes how many there are, and makes room for them.
	labels(value *[]reftype.Label)
}

// codeRow lists a row's fields once, for both directions. A change here needs a new [Format].
func codeRow(c coder, r, before *layer.Row) {
	c.id(&r.ID, before.ID)
	c.id(&r.Origin, before.Origin)
	c.id(&r.Successor, before.Successor)
	c.text(&r.Code, before.Code)
	c.text(&r.Parent, before.Parent)
	c.text(&r.SuccessorCode, before.SuccessorCode)
	c.text((*string)(&r.Metadata), string(before.Metadata))
	c.text((*string)(&r.Provenance), string(before.Provenance))
	c.number((*int64)(&r.From), int64(before.From))
	c.number((*int64)(&r.To), int64(before.To))
	c.number((*int64)(&r.Deprecated), int64(before.Deprecated))
	c.number((*int64)(&r.Created), int64(before.Created))
	c.number((*int64)(&r.Updated), int64(before.Updated))
	c.number(&r.Version, before.Version)
	c.sortOrder(&r.SortOrder)
	c.flag(&r.Heading)
	c.flag(&r.InheritsOrder)
	c.flag(&r.WholeLabels)
	c.labels(&r.Labels)
	for i := range r.Labels {
		var above reftype.Label
		if i < len(before.Labels) {
			above = before.Labels[i]
		}
		c.text(&r.Labels[i].Locale, above.Locale)
		c.text(&r.Labels[i].Label, above.Label)
		c.text(&r.Labels[i].Description, above.Description)
	}
}

func codeRows(c coder, rows []layer.Row) {
	before := new(layer.Row)
	for i := range rows {
		codeRow(c, &rows[i], before)
		before = &rows[i]
	}
}

func encodeRows(rows []layer.Row) (numbers, text []byte) {
	var w rowWriter
	w.count(len(rows))
	codeRows(&w, rows)
	return w.numbers, w.texts
}

type rowWriter struct{ numbers, texts []byte }

func (w *rowWriter) count(n int) { w.numbers = binary.AppendVarint(w.numbers, int64(n)) }

func (w *rowWriter) number(value *int64, before int64) {
	w.numbers = binary.AppendVarint(w.numbers, *value-before) // an overflow here is undone by the reader's
}

func (w *rowWriter) sortOrder(value *int32) { w.count(int(*value)) }

func (w *rowWriter) text(value *string, before string) {
	if *value == before {
		w.count(-1)
		return
	}
	w.count(len(*value))
	w.texts = append(w.texts, *value...)
}

func (w *rowWriter) id(value *uuid.UUID, before uuid.UUID) {
	differs := *value != before
	w.flag(&differs)
	if differs {
		w.numbers = append(w.numbers, value[:]...)
	}
}

func (w *rowWriter) flag(value *bool) {
	if *value {
		w.count(1)
	} else {
		w.count(0)
	}
}

func (w *rowWriter) labels(value *[]reftype.Label) { w.count(len(*value)) }

// minRowBytes is less than the numbers of any row take. It keeps a false count from taking memory.
const minRowBytes = 16

func decodeRows(numbers []byte, text string) ([]layer.Row, error) {
	r := rowReader{numbers: numbers, texts: text}
	rows := make([]layer.Row, r.count(len(numbers)/minRowBytes))
	codeRows(&r, rows)
	if r.failed || len(r.numbers) > 0 || r.texts != "" {
		return nil, errDamaged
	}
	return rows, nil
}

// A rowReader gives zeros once it has failed.
type rowReader struct {
	numbers []byte
	texts   string
	failed  bool
}

func (r *rowReader) fail() {
	r.failed = true
	r.numbers = nil
}

func (r *rowReader) next() int64 {
	value, n := binary.Varint(r.numbers)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.numbers = r.numbers[n:]
	return value
}

func (r *rowReader) count(most int) int { return r.bounded(r.next(), most) }

func (r *rowReader) bounded(n int64, most int) int {
	if n < 0 || n > int64(most) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *rowReader) number(value *int64, before int64) { *value = before + r.next() }

func (r *rowReader) sortOrder(value *int32) { *value = int32(r.next()) }

func (r *rowReader) text(value *string, before string) {
	size := r.next()
	if size == -1 {
		*value = before
		return
	}
	end := r.bounded(size, len(r.texts))
	*value = r.texts[:end]
	r.texts = r.texts[end:]
}

func (r *rowReader) id(value *uuid.UUID, before uuid.UUID) {
	*value = before
	if r.next() != 0 {
		end := r.bounded(int64(len(value)), len(r.numbers))
		copy(value[:], r.numbers[:end])
		r.numbers = r.numbers[end:]
	}
}

func (r *rowReader) flag(value *bool) { *value = r.next() != 0 }

func (r *rowReader) labels(value *[]reftype.Label) {
	*value = make([]reftype.Label, r.count(min(len(r.numbers), limits.Locales)))
}
