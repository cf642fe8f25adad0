package resolve

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// revisionJoint stands between the two sets' revisions in that of a translation.
const revisionJoint = "~"

// Translate follows a link of valueSet from one of its codes to codes of the target
// set, in the link's order. With Reverse it goes from a code of the target set to those
// that link to it, by sortOrder and code. A code to start from that does not resolve is
// [reftype.ErrNotFound], except that a target need not be in force.
func (r *Resolver) Translate(ctx context.Context, tenantID, valueSet string, q reftype.TranslateQuery) (t reftype.Translation, err error) {
	revision, targetRevision, pinsTarget := strings.Cut(q.Revision, revisionJoint)
	if pinsTarget && (revision == "" || targetRevision == "") {
		return t, refuse.Invalid("revision", "%.100q is not the revision of a translation", q.Revision)
	}
	q.Revision = revision
	var source, target layer.View
	if err := r.lookAtActive(ctx, &source, tenantID, valueSet, &q.Options); err != nil {
		return t, err
	}
	targetSet := source.Set.Links.Target(q.Link)
	if targetSet == "" {
		return t, unknownLink(source.Set, q.Link)
	}
	q.Revision = targetRevision
	if revision != "" && !pinsTarget {
		q.KnownAt = time.UnixMicro(source.Written())
		q.AsOf = cmp.Or(q.AsOf, reftype.At(source.At.Time()))
	}
	if err := r.cache.Look(ctx, &target, tenantID, targetSet, &q.Options); err != nil {
		return t, err
	}
	if !target.Exists() {
		return t, refuse.UnknownSet(targetSet)
	}
	if err := target.LoadChain(); err != nil {
		return t, err
	}
	t.Revision = source.Revision + revisionJoint + target.Revision
	if q.Reverse {
		t.Codes, err = r.linkingTo(&source, &target, &q)
	} else {
		t.Codes, err = linkedFrom(&source, &target, &q)
	}
	return t, err
}

func unknownLink(set reftype.ValueSet, link string) error {
	if set.Links.IsZero() {
		return refuse.Invalid("link", "value set %q has no links", set.Key)
	}
	declared := slices.Sorted(maps.Keys(set.Links.Map()))
	return refuse.Invalid("link", "value set %q has no link %.100q; it has %s", set.Key, link, strings.Join(declared, ", "))
}

func linkedFrom(source, target *layer.View, q *reftype.TranslateQuery) ([]reftype.ResolvedCode, error) {
	from := source.Match(q.Code)
	if !source.Shows(from) {
		return nil, notShown(source, q.Code, from)
	}
	values := layer.AppendValues(make([]string, 0, 8), from.Metadata(), q.Link)
	codes := make([]reftype.ResolvedCode, 0, len(values))
	for i, code := range values {
		if slices.Contains(values[:i], code) {
			continue
		}
		codes = codes[:len(codes)+1]
		resolveTarget(target, code, &codes[len(codes)-1])
	}
	return codes, nil
}

func resolveTarget(target *layer.View, code string, into *reftype.ResolvedCode) {
	m := target.Match(code)
	if m.State == reftype.ReasonUnknownCode {
		// Writes allow no such link, but the target set may be read from before the code.
		*into = reftype.ResolvedCode{
			Code: code, Label: code, Locale: target.Set.DefaultLocale, Metadata: layer.EmptyObject,
			Reason: m.State, Revision: target.Revision,
		}
		return
	}
	if target.Set.Status == reftype.StatusDeprecated {
		m.State = reftype.ReasonDeprecated
	}
	target.Resolve(m, target.Label(m), into)
}

func (r *Resolver) linkingTo(source, target *layer.View, q *reftype.TranslateQuery) ([]reftype.ResolvedCode, error) {
	if target.Match(q.Code).State == reftype.ReasonUnknownCode {
		return nil, refuse.UnknownCode(target.Set.Key, q.Code)
	}
	matches := source.AppendMeeting(make([]layer.Match, 0, 16), r.condition(source, q.Link, q.Code))
	if len(matches) > reftype.MaxPage {
		return nil, refuse.Invalid("code", "%d codes link to it, and a translation has at most %d; list them by that attribute, a page at a time",
			len(matches), reftype.MaxPage)
	}
	slices.SortFunc(matches, layer.CompareByOrder)
	return source.ResolveAll(matches), nil
}
