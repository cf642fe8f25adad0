package reftype

// Where picks codes by their attributes, which are the top-level keys of their
// metadata. A code must have all the values. They are compared as text, and an array
// matches by any element. An empty value picks the codes without that attribute.
type Where map[string]string

// Item is one question of a batch: what ResolveCode takes.
type Item struct {
	ValueSet string
	Code     string
	Options
}

// Resolution answers an [Item].
type Resolution struct {
	Code   *ResolvedCode `json:"code"`   // nil where ResolveCode gives [ErrNotFound]
	Reason Reason        `json:"reason"` // why the code is nil or not in force
}

// TranslateQuery asks where a code's link leads.
type TranslateQuery struct {
	// Revision is that of an earlier [Translation], which pins both sets. One of the
	// linking set alone has the target set as it was when that revision was written.
	Options
	Link string // an attribute that the set declares as a link
	Code string
	// Reverse takes a code of the link's target set, and finds the codes that link to it.
	Reverse bool
}

// Translation is what a code is in another list.
type Translation struct {
	// Codes is empty for a code that has no mapping. A target that is not in force is
	// there too, with its Reason.
	Codes    []ResolvedCode `json:"codes"`
	Revision string         `json:"revision"` // store it to get this answer again
}
