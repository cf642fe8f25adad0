package rules

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// NewLinks checks the form of a set's links. It leaves out those at fault.
func NewLinks(targets map[string]string, f *refuse.Faults) reftype.Links {
	if len(targets) > limits.Links {
		f.Add("links", "must be at most %d, not %d", limits.Links, len(targets))
		return reftype.Links{}
	}
	good := map[string]string{}
	for _, attribute := range slices.Sorted(maps.Keys(targets)) {
		problem := refuse.TextProblem(attribute, limits.Attribute)
		switch {
		case refuse.Blank(attribute):
			f.Add("links", "an attribute's name must not be blank")
		case problem != "":
			f.Add("links", "an attribute's name %s", problem)
		case !ValidKey(targets[attribute]):
			f.Add("links", "%q must name the key of a value set, not %.100q", attribute, targets[attribute])
		default:
			good[attribute] = targets[attribute]
		}
	}
	return reftype.NewLinks(good)
}

// AddedLinks returns the links of next that was lacks, or has with another target.
func AddedLinks(was, next reftype.Links) reftype.Links {
	added := next.Map()
	maps.DeleteFunc(added, func(attribute, target string) bool { return was.Target(attribute) == target })
	return reftype.NewLinks(added)
}

// A Link is one value of a linking attribute in one row.
type Link struct {
	Code      string // of the row
	Line      int    // of the entry that gave it, if one did
	Attribute string
	Set       string // the target set
	Target    string // the code in it
}

// Dangles says that the link leads nowhere.
func (l Link) Dangles() string {
	return fmt.Sprintf("code %q links to %.255q, which is not a code of value set %q", l.Code, l.Target, l.Set)
}

// LinksWritten yields the links that changes give to rows that did not have them.
func LinksWritten(links reftype.Links, changes iter.Seq[layer.Change]) iter.Seq[Link] {
	return func(yield func(Link) bool) {
		var had, has []string
		for c := range changes {
			if c.After == nil || c.Before != nil && c.Before.Metadata == c.After.Metadata {
				continue
			}
			for attribute, set := range links.All() {
				had = had[:0]
				if c.Before != nil {
					had = layer.AppendValues(had, c.Before.Metadata, attribute)
				}
				has = layer.AppendValues(has[:0], c.After.Metadata, attribute)
				for _, target := range has {
					link := Link{Code: c.After.Code, Line: c.Line, Attribute: attribute, Set: set, Target: target}
					if !slices.Contains(had, target) && !yield(link) {
						return
					}
				}
			}
		}
	}
}

// LinksIn yields all the links of some rows.
func LinksIn(links reftype.Links, rows iter.Seq[*layer.Row]) iter.Seq[Link] {
	return LinksWritten(links, func(yield func(layer.Change) bool) {
		for row := range rows {
			if !yield(layer.Change{After: row}) {
				return
			}
		}
	})
}

// CodesBySet holds codes of several sets.
type CodesBySet map[string]map[string]bool

// TargetsOf returns the codes that some links lead to.
func TargetsOf(links iter.Seq[Link]) CodesBySet {
	targets := CodesBySet{}
	for link := range links {
		if targets[link.Set] == nil {
			targets[link.Set] = map[string]bool{}
		}
		targets[link.Set][link.Target] = true
	}
	return targets
}

// Among yields the links that lead to one of the codes.
func (codes CodesBySet) Among(links iter.Seq[Link]) iter.Seq[Link] {
	return func(yield func(Link) bool) {
		if len(codes) == 0 {
			return
		}
		for link := range links {
			if codes[link.Set][link.Target] && !yield(link) {
				return
			}
		}
	}
}

// RefuseDangling names each link, as one that leads nowhere. file is where they came from, or nil.
func RefuseDangling(links iter.Seq[Link], file *reftype.SourceFile) error {
	var f refuse.Faults
	for link := range links {
		f.Row = link.Line
		f.Add("metadata."+link.Attribute, "%s", link.Dangles())
	}
	if file != nil {
		blameColumns(&reftype.SourceFile{Columns: file.Columns}, &f)
	}
	return f.Err()
}

// CheckLinksAmong checks the links of a set's rows where all is in memory. own has a tenant's
// layers by set, and is nil for a baseline. A link to a set that is not at hand is left to its first write.
func CheckLinksAmong(links iter.Seq[Link], sets map[string]layer.Baseline, own map[string]*TenantLayer) error {
	missing := TargetsOf(links)
	for key, codes := range missing {
		base, atHand := sets[key]
		target := cmp.Or(own[key], &TenantLayer{Base: base})
		maps.DeleteFunc(codes, func(code string, _ bool) bool { return !atHand || target.has(code) })
	}
	return RefuseDangling(missing.Among(links), nil)
}
