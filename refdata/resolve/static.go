package resolve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/reftype"
)

// Declaration is a value set that a module owns, written in Go. Package
// contribution checks and syncs a program's declarations together.
type Declaration struct {
	reftype.ValueSetInput
	Module string
	Codes  []reftype.CodeInput
}

// Check returns a [reftype.Error] that lists every fault. It needs no database.
func (d Declaration) Check() error {
	_, err := rules.Declaration(d).Baseline()
	return err
}

// NewStatic returns a Resolver that answers from declarations alone, by the same
// rules as a Service, for tests without a database. Every tenant sees the baseline.
func NewStatic(declarations ...Declaration) (*Resolver, error) {
	sets := static{}
	for _, d := range declarations {
		if _, repeated := sets[d.Key]; repeated {
			return nil, refuse.With(reftype.ErrDuplicateKey, "value set %q is declared twice", d.Key)
		}
		b, err := rules.Declaration(d).Baseline()
		if err != nil {
			return nil, fmt.Errorf("value set %q: %w", d.Key, err)
		}
		sets[d.Key] = b
	}
	return Over(cache.New(sets, cache.DefaultBytes)), nil
}

// static is a source whose sets have always been at version 1.
type static map[string]layer.Baseline

func (static) CheckFresh(context.Context) error { return nil }

func (s static) Baseline(_ context.Context, set string, _ layer.Baseline) (layer.Baseline, error) {
	if b, ok := s[set]; ok {
		return b, nil
	}
	return layer.NoBaseline, nil
}

func (static) Overlay(context.Context, layer.Key, *layer.Overlay) (*layer.Overlay, error) {
	return layer.NoOverlay, nil
}

func (static) PastBaseline(context.Context, layer.Baseline, int64) (layer.Baseline, error) {
	return layer.NoBaseline, errors.ErrUnsupported // never asked: no version comes before the first
}

func (static) PastOverlay(context.Context, layer.Key, int64) (*layer.Overlay, error) {
	return nil, errors.ErrUnsupported
}

func (static) RevisionAt(context.Context, layer.Key, time.Time) (layer.Revision, error) {
	return layer.Revision{Version: 1}, nil
}
