package refdata

import "github.com/acuan/acuan/refdata/reftype"

// Look-ups and links, as package reftype documents them.
type (
	Where          = reftype.Where
	Item           = reftype.Item
	Resolution     = reftype.Resolution
	CodeLink       = reftype.CodeLink
	Links          = reftype.Links
	TranslateQuery = reftype.TranslateQuery
	Translation    = reftype.Translation
)

// ErrAmbiguous says that several codes have the value that was looked up.
const ErrAmbiguous = reftype.ErrAmbiguous

// NewLinks takes the target set of each attribute.
func NewLinks(targets map[string]string) Links { return reftype.NewLinks(targets) }
