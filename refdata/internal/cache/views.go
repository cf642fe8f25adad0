package cache

import (
	"cmp"
	"context"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Look fills v, whose set may not exist.
func (c *Cache) Look(ctx context.Context, v *layer.View, tenant, set string, opts *reftype.Options) (err error) {
	switch {
	case opts.Revision != "" && !opts.KnownAt.IsZero():
		return refuse.Invalid("revision", "cannot be given together with knownAt")
	case opts.Revision != "":
		err = c.LookAtRevision(ctx, v, tenant, set, "revision", opts.Revision)
	case !opts.KnownAt.IsZero():
		err = c.lookAsKnown(ctx, v, tenant, set, opts.KnownAt)
	default:
		if v.Baseline, v.Own, err = c.present(ctx, tenant, set); err == nil {
			v.DateAt(time.Time{})
		}
	}
	if err != nil {
		return err
	}
	if !opts.AsOf.IsZero() {
		v.At = layer.StartOf(opts.AsOf, v.Zone)
	}
	v.Locale, v.IncludeDeprecated = cmp.Or(opts.Locale, v.Set.DefaultLocale), opts.IncludeDeprecated
	return nil
}

// LookAtRevision fills v with a revision. field is where the caller gave its text.
func (c *Cache) LookAtRevision(ctx context.Context, v *layer.View, tenant, set, field, text string) error {
	pinned, err := layer.ParseRevision(field, text)
	if err != nil {
		return err
	}
	var known bool
	if v.Baseline, v.Own, known, err = c.past(ctx, tenant, set, pinned); err != nil {
		return err
	}
	if !known {
		return refuse.Invalid(field, "value set %q has no revision %q", set, text)
	}
	v.At, v.Revision = max(v.Schedule.Written, v.Own.Schedule.Written, pinned.Arrived), text
	return nil
}

func (c *Cache) lookAsKnown(ctx context.Context, v *layer.View, tenant, set string, knownAt time.Time) error {
	if now := time.Now(); knownAt.After(now) {
		knownAt = now
	}
	then, err := c.revisionAt(ctx, tenant, set, knownAt)
	if v.Baseline, v.Own = layer.NoBaseline, layer.NoOverlay; err != nil || then.Version == 0 {
		return err
	}
	if v.Baseline, v.Own, _, err = c.past(ctx, tenant, set, then); err == nil {
		v.DateAt(knownAt)
	}
	return err
}

// Open is Look for a question about many codes of a set that has to exist.
func (c *Cache) Open(ctx context.Context, tenant, set string, opts reftype.Options) (*layer.View, error) {
	v := new(layer.View)
	if err := c.Look(ctx, v, tenant, set, &opts); err != nil {
		return nil, err
	}
	if !v.Exists() {
		return nil, refuse.UnknownSet(set)
	}
	return v, v.LoadChain()
}
