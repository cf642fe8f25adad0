package refdata

import (
	"context"
	"fmt"
	"time"
)

// NewStatic returns a Resolver that answers from declarations alone, by the same
// rules as a Service, for tests without a database. Every tenant sees the baseline.
func NewStatic(declarations ...Declaration) (*Resolver, error) {
	sets := static{}
	for _, d := range declarations {
		if _, repeated := sets[d.Key]; repeated {
			return nil, refuse(ErrDuplicateKey, "value set %q is declared twice", d.Key)
		}
		b, err := d.baseline()
		if err != nil {
			return nil, fmt.Errorf("value set %q: %w", d.Key, err)
		}
		sets[d.Key] = b
	}
	return &Resolver{source: sets, derived: newDerivedCache(256 << 20)}, nil
}

// static is a source whose sets have always been at version 1.
type static map[string]baseline

func (s static) present(_ context.Context, _, set string) (baseline, *overlay, error) {
	if b, ok := s[set]; ok {
		return b, noOverlay, nil
	}
	return noBaseline, noOverlay, nil
}

func (s static) past(ctx context.Context, tenant, set string, at revision) (baseline, *overlay, bool, error) {
	b, own, err := s.present(ctx, tenant, set)
	return b, own, at.version == 1 && at.tenant == 0, err
}

func (static) revisionAt(context.Context, string, string, time.Time) (revision, error) {
	return revision{version: 1}, nil
}
