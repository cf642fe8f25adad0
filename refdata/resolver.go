package refdata

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// Resolver answers questions about codes from memory. Beyond the two methods of
// [ReferenceDataPort] it validates, lists, searches and walks trees. It sees
// committed data only. Get one from [New] (a Service embeds it) or [NewStatic].
type Resolver struct {
	source  source
	derived *derivedCache
}

var _ ReferenceDataPort = (*Resolver)(nil)

// source gives the two layers of a view. An unknown set is noBaseline.
type source interface {
	present(ctx context.Context, tenant, set string) (baseline, *overlay, error)
	// past reports false if there is no such revision.
	past(ctx context.Context, tenant, set string, at revision) (baseline, *overlay, bool, error)
	// revisionAt gives version 0 if the set did not exist yet.
	revisionAt(ctx context.Context, tenant, set string, knownAt time.Time) (revision, error)
}

// look fills v, whose set may not exist.
func (r *Resolver) look(ctx context.Context, v *view, tenant, set string, opts *Options) (err error) {
	switch {
	case opts.Revision != "" && !opts.KnownAt.IsZero():
		return invalid("revision", "cannot be given together with knownAt")
	case opts.Revision != "":
		err = r.lookAtRevision(ctx, v, tenant, set, "revision", opts.Revision)
	case !opts.KnownAt.IsZero():
		err = r.lookAsKnown(ctx, v, tenant, set, opts.KnownAt)
	default:
		if v.baseline, v.own, err = r.source.present(ctx, tenant, set); err == nil {
			v.settle(time.Time{})
		}
	}
	if err != nil {
		return err
	}
	if !opts.AsOf.IsZero() {
		v.at = opts.AsOf.start(v.zone)
	}
	v.locale, v.all = cmp.Or(opts.Locale, v.set.DefaultLocale), opts.IncludeDeprecated
	return nil
}

func (r *Resolver) lookAtRevision(ctx context.Context, v *view, tenant, set, field, text string) error {
	pinned, err := parseRevision(field, text)
	if err != nil {
		return err
	}
	var known bool
	if v.baseline, v.own, known, err = r.source.past(ctx, tenant, set, pinned); err != nil {
		return err
	}
	if !known {
		return invalid(field, "value set %q has no revision %q", set, text)
	}
	v.at, v.revision = max(v.schedule.written, v.own.schedule.written, pinned.arrived), text
	return nil
}

func (r *Resolver) lookAsKnown(ctx context.Context, v *view, tenant, set string, knownAt time.Time) error {
	if now := time.Now(); knownAt.After(now) {
		knownAt = now
	}
	then, err := r.source.revisionAt(ctx, tenant, set, knownAt)
	if v.baseline, v.own = noBaseline, noOverlay; err != nil || then.version == 0 {
		return err
	}
	if v.baseline, v.own, _, err = r.source.past(ctx, tenant, set, then); err == nil {
		v.settle(knownAt)
	}
	return err
}

// open is look for a question about many codes of a set that has to exist.
func (r *Resolver) open(ctx context.Context, tenant, set string, opts Options) (*view, error) {
	v := new(view)
	if err := r.look(ctx, v, tenant, set, &opts); err != nil {
		return nil, err
	}
	if !v.exists() {
		return nil, unknownSet(set)
	}
	return v, v.loadChain()
}

// ResolveCode implements [ReferenceDataPort]. A code outside the tenant's
// selection still resolves, for the sake of old documents.
func (r *Resolver) ResolveCode(ctx context.Context, tenantID, valueSet, code string, opts Options) (resolved ResolvedCode, err error) {
	var v view
	if err := r.look(ctx, &v, tenantID, valueSet, &opts); err != nil {
		return resolved, err
	}
	if !v.exists() {
		return resolved, unknownSet(valueSet)
	}
	if v.set.Status == StatusDeprecated {
		return resolved, refuse(ErrNotFound, "value set %q is deprecated", valueSet)
	}
	m := v.match(code)
	if !v.shows(m) {
		return resolved, cmp.Or(v.loadChain(), v.notShown(code, m))
	}
	label := m.labelIn(v.locale)
	if label == nil {
		if err := v.loadChain(); err != nil {
			return resolved, err
		}
		label = v.label(m)
	}
	v.resolve(m, label, &resolved)
	return resolved, nil
}

func (v *view) notShown(code string, m match) error {
	if m.state == ReasonUnknownCode {
		return unknownCode(v.set.Key, code)
	}
	return refuse(ErrNotFound, "code %q of value set %q is %s", code, v.set.Key, strings.ReplaceAll(string(m.state), "_", " "))
}

// Snapshot implements [ReferenceDataPort].
func (r *Resolver) Snapshot(ctx context.Context, tenantID, valueSet string, opts Options) (Snapshot, error) {
	v, err := r.open(ctx, tenantID, valueSet, opts)
	if err != nil {
		return Snapshot{}, err
	}
	matches, _ := v.byOrder(nil, pager{}, nil)
	return Snapshot{
		Key: v.set.Key, Name: v.set.Name, Status: v.set.Status, OverridePolicy: v.set.OverridePolicy,
		Revision: v.revision, Codes: v.resolveAll(matches),
	}, nil
}

// Revision returns the revision that an answer would carry. While it stays the
// same, so does every answer to one tenant's same question: it makes an ETag.
// Its tenant part is 0, as in "12.0", for tenants that see the plain baseline.
func (r *Resolver) Revision(ctx context.Context, tenantID, valueSet string, opts Options) (string, error) {
	v, err := r.open(ctx, tenantID, valueSet, opts)
	if err != nil {
		return "", err
	}
	return v.revision, nil
}
