package resolve

import (
	"cmp"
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
// rules as a Service, for tests without a database. Every tenant sees the baseline;
// [Static] can hold more.
func NewStatic(declarations ...Declaration) (*Resolver, error) {
	return Static{Sets: declarations}.Resolver()
}

// Static is all that a Resolver without a database holds.
type Static struct {
	Sets       []Declaration
	Deprecated []StaticDeprecation
	Tenants    map[string]StaticTenant // by tenant id
}

// StaticDeprecation deprecates a declared code.
type StaticDeprecation struct {
	ValueSet  string
	Code      string
	Successor string       // a code of the same set, if there is one
	Since     reftype.Date // earlier dates still resolve; the default is now
}

// StaticTenant is what one tenant has laid over the declared sets.
type StaticTenant struct {
	// Codes need no BaseCodeID: a declared code is overridden, and any other is an
	// extension. An extension comes after its parent.
	Codes []reftype.TenantCodeInput
	// Selections has, by value set, the codes that the tenant limits it to.
	Selections map[string][]string
}

// Resolver checks all of it by the rules of a Service, and returns a Resolver that answers from it.
func (s Static) Resolver() (*Resolver, error) {
	source := static{sets: map[string]layer.Baseline{}, overlays: map[layer.Key]*layer.Overlay{}}
	for _, d := range s.Sets {
		if _, repeated := source.sets[d.Key]; repeated {
			return nil, refuse.With(reftype.ErrDuplicateKey, "value set %q is declared twice", d.Key)
		}
		b, err := rules.Declaration(d).Baseline()
		if err != nil {
			return nil, fmt.Errorf("value set %q: %w", d.Key, err)
		}
		source.sets[d.Key] = b
	}
	for _, d := range s.Sets {
		b := source.sets[d.Key]
		if err := rules.CheckLinksAmong(rules.LinksIn(b.Set.Links, b.All()), source.sets, nil); err != nil {
			return nil, fmt.Errorf("value set %q: %w", d.Key, err)
		}
	}
	for _, d := range s.Deprecated {
		if err := source.deprecate(d); err != nil {
			return nil, fmt.Errorf("deprecating %q: %w", d.Code, err)
		}
	}
	for id, tenant := range s.Tenants {
		if err := cmp.Or(rules.RequireTenant(id), source.addTenant(id, tenant)); err != nil {
			return nil, fmt.Errorf("tenant %q: %w", id, err)
		}
	}
	return Over(cache.New(source, cache.DefaultBytes)), nil
}

// static is a source whose layers have always been at version 1.
type static struct {
	sets     map[string]layer.Baseline
	overlays map[layer.Key]*layer.Overlay
}

func (s static) deprecate(d StaticDeprecation) error {
	b, declared := s.sets[d.ValueSet]
	if !declared {
		return refuse.UnknownSet(d.ValueSet)
	}
	zone, err := layer.LoadZone(b.Set.TimeZone)
	if err != nil {
		return err
	}
	since := layer.InstantOf(b.Set.CreatedAt)
	if !d.Since.IsZero() {
		since = layer.StartOf(d.Since, zone)
	}
	s.sets[d.ValueSet], err = rules.WithDeprecation(b, d.Code, d.Successor, since)
	return err
}

func (s static) addTenant(id string, tenant StaticTenant) error {
	layers := map[string]*rules.TenantLayer{}
	change := func(set string, apply func(*rules.TenantLayer) error) error {
		b, declared := s.sets[set]
		if !declared {
			return refuse.UnknownSet(set)
		}
		if layers[set] == nil {
			layers[set] = &rules.TenantLayer{Base: b}
		}
		return apply(layers[set])
	}
	for _, in := range tenant.Codes {
		if err := change(in.ValueSet, func(l *rules.TenantLayer) error { return l.Add(in) }); err != nil {
			return fmt.Errorf("code %q: %w", in.Code, err)
		}
	}
	for set, codes := range tenant.Selections {
		if err := change(set, func(l *rules.TenantLayer) error { return l.Select(codes) }); err != nil {
			return fmt.Errorf("selection: %w", err)
		}
	}
	for set, l := range layers {
		own := l.Overlay()
		if err := rules.CheckLinksAmong(rules.LinksIn(l.Base.Set.Links, own.All()), s.sets, layers); err != nil {
			return fmt.Errorf("value set %q: %w", set, err)
		}
		s.overlays[layer.Key{Set: set, Tenant: id}] = own
	}
	return nil
}

func (static) CheckFresh(context.Context) error { return nil }

func (s static) Baseline(_ context.Context, set string, _ layer.Baseline) (layer.Baseline, error) {
	if b, ok := s.sets[set]; ok {
		return b, nil
	}
	return layer.NoBaseline, nil
}

func (s static) Overlay(_ context.Context, key layer.Key, _ *layer.Overlay) (*layer.Overlay, error) {
	return cmp.Or(s.overlays[key], layer.NoOverlay), nil
}

func (static) PastBaseline(context.Context, layer.Baseline, int64) (layer.Baseline, error) {
	return layer.NoBaseline, errors.ErrUnsupported // never asked: no version comes before the first
}

func (static) PastOverlay(context.Context, layer.Key, int64) (*layer.Overlay, error) {
	return nil, errors.ErrUnsupported
}

func (s static) RevisionAt(_ context.Context, key layer.Key, _ time.Time) (layer.Revision, error) {
	return layer.Revision{Version: 1, Tenant: cmp.Or(s.overlays[key], layer.NoOverlay).Stamp.Version}, nil
}
