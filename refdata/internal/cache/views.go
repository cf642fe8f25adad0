package cache

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Look fills v with the view that the options ask for. Its set may not exist.
func (c *Cache) Look(ctx context.Context, v *layer.View, tenant, set string, opts *reftype.Options) error {
	if opts.Revision != "" && !opts.KnownAt.IsZero() {
		return refuse.Invalid("revision", "cannot be given together with knownAt")
	}
	held, err := c.begin(ctx, v)
	if err != nil {
		return err
	}
	key := layer.Key{Set: set, Tenant: tenant}
	switch {
	case opts.Revision != "":
		err = held.lookAtRevision(ctx, v, key, "revision", opts.Revision)
	case !opts.KnownAt.IsZero():
		err = held.lookAsKnown(ctx, v, key, opts.KnownAt)
	default:
		err = held.current(ctx, v, key, layer.Revision{})
		if err == nil && opts.AsOf.IsZero() {
			v.DateNow()
		}
	}
	if err != nil {
		return err
	}
	if !opts.AsOf.IsZero() {
		v.DateAsOf(opts.AsOf)
	}
	v.Locale = cmp.Or(opts.Locale, v.Set.DefaultLocale)
	v.IncludeDeprecated = opts.IncludeDeprecated
	return nil
}

// begin returns the contents for one question, if they are fresh enough.
func (c *Cache) begin(ctx context.Context, v *layer.View) (*contents, error) {
	err := c.source.CheckFresh(ctx) // first, since it may replace them
	held := c.held.Load()
	v.CheckedSince = held.continuity.CheckedSince
	return held, err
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

// LookAtRevision fills v with a revision. field is where the caller gave its text.
func (c *Cache) LookAtRevision(ctx context.Context, v *layer.View, tenant, set, field, text string) error {
	held, err := c.begin(ctx, v)
	if err != nil {
		return err
	}
	return held.lookAtRevision(ctx, v, layer.Key{Set: set, Tenant: tenant}, field, text)
}

func (c *contents) lookAtRevision(ctx context.Context, v *layer.View, key layer.Key, field, text string) error {
	pinned, err := layer.ParseRevision(field, text)
	if err != nil {
		return err
	}
	found, err := c.past(ctx, v, key, pinned)
	if err != nil || !v.Exists() {
		return err
	}
	switch {
	case !found:
		return refuse.Invalid(field, "value set %q has no revision %q", key.Set, text)
	case pinned.Check != 0 && pinned.Check != v.Check():
		return refuse.Invalid(field, "value set %q has no revision %q: it is of another tenant, set or database, "+
			"or of writes that a failover or a restore has lost", key.Set, text)
	// A bare version is nobody's stored answer: it means the version as the database has it.
	case pinned.Check == 0 && c.continuity.MayReuse(v.Written()) && strings.Contains(text, "."):
		return refuse.Invalid(field, "%q may be of writes that a failover or a restore has lost, "+
			"since value set %q has given its numbers out again", text, key.Set)
	}
	v.DateAsPinned(pinned, text)
	return nil
}

func (c *contents) lookAsKnown(ctx context.Context, v *layer.View, key layer.Key, knownAt time.Time) error {
	if now := time.Now(); knownAt.After(now) {
		knownAt = now
	}
	// Times are given out in milliseconds and kept in microseconds; one that was
	// given out must include the change that it dates.
	if knownAt.Equal(knownAt.Truncate(time.Millisecond)) {
		knownAt = knownAt.Add(time.Millisecond - time.Microsecond)
	}
	v.Baseline = layer.NoBaseline
	v.Own = layer.NoOverlay
	then, err := c.revisionAt(ctx, key, knownAt)
	if err != nil || then.Version == 0 {
		return err
	}
	found, err := c.past(ctx, v, key, then)
	if err != nil {
		return err
	}
	if !found {
		return refuse.Unavailable(errors.New("a version has been lost since it was looked up"))
	}
	v.DateAsKnown(knownAt)
	return nil
}
