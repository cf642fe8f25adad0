package reftype

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Links are the attributes of a set that hold codes of another set, each with that
// set's key. In JSON they are an object. Unlike a map, they can be compared with ==.
type Links struct {
	pairs string // attribute and target in turn, each ended by a NUL, by attribute
}

// NewLinks takes the target set of each attribute.
func NewLinks(targets map[string]string) Links {
	var pairs strings.Builder
	for _, attribute := range slices.Sorted(maps.Keys(targets)) {
		pairs.WriteString(attribute + "\x00" + targets[attribute] + "\x00")
	}
	return Links{pairs: pairs.String()}
}

// All yields each attribute with its target set, by attribute.
func (l Links) All() iter.Seq2[string, string] {
	return func(yield func(attribute, target string) bool) {
		for rest := l.pairs; rest != ""; {
			var attribute, target string
			attribute, rest, _ = strings.Cut(rest, "\x00")
			target, rest, _ = strings.Cut(rest, "\x00")
			if !yield(attribute, target) {
				return
			}
		}
	}
}

// Target returns the set whose codes an attribute holds, or "" if it is no link.
func (l Links) Target(attribute string) string {
	for name, target := range l.All() {
		if name == attribute {
			return target
		}
	}
	return ""
}

// Map returns the links in a new map, as [ValueSetInput] takes them.
func (l Links) Map() map[string]string { return maps.Collect(l.All()) }

// IsZero reports whether there are no links.
func (l Links) IsZero() bool { return l.pairs == "" }

// MarshalJSON implements [json.Marshaler].
func (l Links) MarshalJSON() ([]byte, error) { return json.Marshal(l.Map(), json.Deterministic(true)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (l *Links) UnmarshalJSON(text []byte) error {
	var targets map[string]string
	if err := json.Unmarshal(text, &targets); err != nil {
		return err
	}
	*l = NewLinks(targets)
	if strings.Count(l.pairs, "\x00") != 2*len(targets) {
		return errors.New("must not hold NUL characters")
	}
	return nil
}

// CodeLink is one link from a code to another.
type CodeLink struct {
	ValueSet string `json:"valueSet"` // that has the link
	Code     string `json:"code"`
	Link     string `json:"link"`   // the attribute
	Target   string `json:"target"` // the code that it leads to
}
