package refdata

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// GetCode returns a baseline code as it is stored, also a deprecated one.
func (s *Service) GetCode(ctx context.Context, ref CodeRef) (Code, error) {
	set, stored, err := s.readPeriods(ctx, ref.ValueSet, ref.Code)
	if err != nil {
		return Code{}, err
	}
	r, err := ref.pick(set, stored, instantOf(time.Now()))
	if err != nil {
		return Code{}, err
	}
	return r.asCode(set.ID), nil
}

// GetPeriods returns every period of a baseline code, earliest first.
func (s *Service) GetPeriods(ctx context.Context, valueSet, code string) ([]Code, error) {
	set, stored, err := s.readPeriods(ctx, valueSet, code)
	if err != nil {
		return nil, err
	}
	codes := make([]Code, len(stored))
	for i := range stored {
		codes[i] = stored[i].asCode(set.ID)
	}
	return codes, nil
}

func (s *Service) readPeriods(ctx context.Context, key, code string) (ValueSet, periods, error) {
	var stored []row
	set, err := s.readSet(ctx, key, func(b *pgx.Batch) { queuePeriods(b, key, code, &stored) })
	if err == nil && len(stored) == 0 {
		err = unknownCode(key, code)
	}
	return set, stored, err
}

// CodeQuery filters stored codes. Dates are not applied. A page has 500 by default.
type CodeQuery struct {
	Paging
	IncludeDeprecated bool
	Search            string // part of the code, in any case
}

func (q CodeQuery) filter() func(*row) bool {
	search := strings.ToLower(q.Search)
	return func(r *row) bool {
		return (q.IncludeDeprecated || !r.isDeprecated()) && (search == "" || strings.Contains(strings.ToLower(r.code), search))
	}
}

func storedHit(r *row) hit {
	return hit{match{base: r}, position{Order: r.sortOrder, Code: r.code, Period: r.from}}
}

// ListCodes returns baseline codes as they are stored, one item for each period,
// by sortOrder and then code.
func (s *Service) ListCodes(ctx context.Context, valueSet string, q CodeQuery) (Page[Code], error) {
	p, err := q.open("codes", 500)
	if err != nil {
		return Page[Code]{}, err
	}
	b, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return Page[Code]{}, err
	}
	return mapPage(b.stored(p, q.filter()), func(m match) Code { return m.base.asCode(b.set.ID) }), nil
}

func (b baseline) stored(p pager, keep func(*row) bool) Page[match] {
	var recent []hit
	for _, group := range b.recent {
		for i := range group {
			if keep(&group[i]) {
				recent = append(recent, storedHit(&group[i]))
			}
		}
	}
	items, next := p.take(func(yield func(hit) bool) {
		for _, i := range p.resume(b.order(), func(i int32) position { return storedHit(&b.rows[i]).at }) {
			r := &b.rows[i]
			if _, edited := b.recent[r.code]; !edited && keep(r) && !yield(storedHit(r)) {
				return
			}
		}
	}, recent)
	return Page[match]{items, next}
}

// Coverage counts, for each locale, the baseline codes that have a label in it,
// out of the set's Size.
func (s *Service) Coverage(ctx context.Context, valueSet string) (map[string]int, error) {
	b, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return nil, err
	}
	counts := maps.Clone(b.locales)
	b.adjust(func(r *row, delta int) { r.countLocales(counts, delta) })
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count == 0 })
	return counts, nil
}

// ExportCodes returns one version of a set, by sortOrder and then code; the
// sequence can be read more than once. Without a tenant it is the whole baseline
// as stored. With one it is what the tenant's Snapshot holds, in every locale.
func (s *Service) ExportCodes(ctx context.Context, tenantID, valueSet string) (ValueSet, iter.Seq[Code], error) {
	b, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return ValueSet{}, nil, err
	}
	var matches []match
	convert := func(m match) Code { return m.base.asCode(b.set.ID) }
	if tenantID == "" {
		matches = b.stored(pager{}, func(*row) bool { return true }).Items
	} else {
		v, err := s.open(ctx, tenantID, valueSet, Options{})
		if err != nil {
			return ValueSet{}, nil, err
		}
		matches, _ = v.byOrder(nil, pager{}, nil)
		b, convert = v.baseline, v.merged
	}
	return b.set, func(yield func(Code) bool) {
		for _, m := range matches {
			if !yield(convert(m)) {
				return
			}
		}
	}, nil
}

// merged is a match as one code, with the labels of both layers.
func (v *view) merged(m match) Code {
	var resolved ResolvedCode
	v.resolve(m, v.label(m), &resolved)
	code := Code{Period: m.main().period(v.set.ID)}
	code.SortOrder, code.Metadata = resolved.SortOrder, resolved.Metadata
	code.ValidFrom, code.ValidTo = resolved.ValidFrom, resolved.ValidTo
	if m.base != nil && m.own != nil {
		code.Labels = slices.DeleteFunc(code.Labels, func(l Label) bool { return m.own.labelIn(l.Locale) != nil })
		code.Labels = append(code.Labels, m.own.labels...)
		slices.SortFunc(code.Labels, func(a, b Label) int { return strings.Compare(a.Locale, b.Locale) })
	}
	return code
}
