package reftype

// Paging asks for one page of a list.
type Paging struct {
	Limit  int    // up to MaxPage; 0 is the list's default
	Cursor string // the NextCursor of the page before
}

// Page is part of a list. NextCursor is empty on the last page. A page of very
// large items ends before its limit.
type Page[T any] struct {
	Items      []T
	NextCursor string
}
