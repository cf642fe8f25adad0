package reftype

// ChangeQuery asks for changes, by code. A page has 500 by default.
type ChangeQuery struct {
	Paging
	Kind ChangeKind // only this kind; ChangeUpdated includes ChangeRestored
}

// CompareQuery compares two revisions, or two bare versions such as "3". Without
// To it compares with the present.
type CompareQuery struct {
	ChangeQuery
	From, To string
}

// Sort is an order of resolved codes.
type Sort string

// The orders; the default is SortByOrder.
const (
	SortByOrder Sort = "sortOrder" // then code, by bytes
	SortByLabel Sort = "label"     // as the locale orders words
)

// ListQuery asks for resolved codes. Without a Limit the list is whole.
type ListQuery struct {
	Options
	Paging
	Parent string // only this code's children
	Roots  bool   // only codes without a parent
	Where  Where
	Sort   Sort
}

// SearchQuery asks for the codes whose code and label have the words of Text, in any
// order and whatever the case, accents and punctuation. The label is the one that the
// answer shows. A page has 20 codes by default.
type SearchQuery struct {
	Options
	Paging
	Text   string
	Parent string // only codes under this one, at any depth
	Where  Where
}

// Found is a result of a search.
type Found struct {
	ResolvedCode
	Path []PathStep `json:"path"` // its ancestors, the root first
}

// PathStep is one ancestor of a [Found] code.
type PathStep struct {
	Code  string `json:"code"`
	Label string `json:"label"`
}

// CodeQuery filters stored codes. Dates are not applied. A page has 500 by default.
type CodeQuery struct {
	Paging
	IncludeDeprecated bool
	Search            string // part of the code, in any case
}

// Check asks whether a code may be used on a date; without AsOf, now.
type Check struct {
	ValueSet string `json:"valueSet"`
	Code     string `json:"code"`
	AsOf     Date   `json:"asOf,omitzero"`
}

// Verdict answers a [Check].
type Verdict struct {
	ValueSet  string `json:"valueSet"`
	Code      string `json:"code"`
	Valid     bool   `json:"valid"`
	Reason    Reason `json:"reason"`
	Successor string `json:"successor"` // of a code that is not valid: the end of its chain of successors
	Revision  string `json:"revision"`
}
