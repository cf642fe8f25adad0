package rules

import (
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

const (
	maxSummaryCodes = 2000
	maxDiffChanges  = 1000
)

// Diff lists every code that the plan touches.
func (p *Plan) Diff(blocked []string) reftype.Diff {
	d := reftype.Diff{BlockedReplacements: blocked, Conflicts: slices.Clone(p.conflicts), Unchanged: p.unchanged}
	d.Kept = p.kept.first
	d.KeptCount = p.kept.count
	d.Overwritten = p.overwritten.first
	d.OverwrittenCount = p.overwritten.count
	d.Truncated = max(d.KeptCount, d.OverwrittenCount) > maxDiffChanges
	for _, c := range p.Shown {
		switch c.Kind() {
		case reftype.ChangeCreated:
			d.ToCreate = append(d.ToCreate, c.Code())
		case reftype.ChangeDeprecated:
			d.ToDeprecate = append(d.ToDeprecate, c.Code())
		default:
			d.ToUpdate = append(d.ToUpdate, c.Code())
		}
	}
	d.Counts = reftype.DiffCounts{
		Created: len(d.ToCreate), Updated: len(d.ToUpdate), Deprecated: len(d.ToDeprecate),
		Blocked: len(blocked), Conflicts: len(p.conflicts),
	}
	withdrawn := len(slices.Compact(slices.Clone(d.ToDeprecate)))
	d.MassDeprecation = withdrawn > 5 && withdrawn*50 > p.InUse || withdrawn > 1 && withdrawn*2 > p.InUse
	return d
}

// Detailed adds before and after for the first changes to stored codes.
func (p *Plan) Detailed(d reftype.Diff, setID uuid.UUID) reftype.Diff {
	d.Changes = []reftype.Change{}
	for _, c := range p.Shown {
		if c.Before == nil {
			continue
		}
		if len(d.Changes) == maxDiffChanges {
			d.Truncated = true
			break
		}
		d.Changes = append(d.Changes, c.Public(setID, p.Tenant))
	}
	return d
}

// Summarize cuts the lists to what is stored with an import.
func Summarize(d reftype.Diff) reftype.Diff {
	for _, list := range []*[]string{&d.ToCreate, &d.ToUpdate, &d.ToDeprecate, &d.BlockedReplacements, &d.Conflicts} {
		d.Truncated = d.Truncated || len(*list) > maxSummaryCodes
		*list = slices.Clone((*list)[:min(len(*list), maxSummaryCodes)])
	}
	return d
}

// Unseen lists the codes that p would overwrite or deprecate in a way that the
// reviewed plan did not show.
func (p *Plan) Unseen(reviewed *Plan) (codes []string) {
	for _, c := range p.Shown {
		if c.Before == nil {
			continue
		}
		written := layer.Differences(c.Before, c.After)
		shown := slices.ContainsFunc(layer.ChangesOf(reviewed.Shown, c.Code()), func(r layer.Change) bool {
			return r.Before != nil && r.Before.ID == c.Before.ID &&
				written&^layer.Differences(r.Before, r.After) == 0 && written&layer.Differences(r.Before, c.Before) == 0
		})
		if !shown {
			codes = append(codes, c.Code())
		}
	}
	return slices.Compact(codes)
}
